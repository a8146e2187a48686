"""Files from npm packages, each checked against its hash. None of their scripts is run."""

import hashlib
import subprocess
import tarfile

from tests.support.real_parts import program


def file_in_package(package, sha256, name, folder):
    fetch = [program("npm", "apt install npm"), "pack", "--ignore-scripts", "--prefer-offline"]
    fetched = subprocess.run([*fetch, package], cwd=folder, capture_output=True, text=True)
    assert fetched.returncode == 0, fetched.stderr
    (packed,) = folder.glob("*.tgz")
    assert hashlib.sha256(packed.read_bytes()).hexdigest() == sha256
    with tarfile.open(packed) as files:
        return files.extractfile(f"package/{name}").read().decode()
