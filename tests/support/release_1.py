"""Release 1's own code, out of the repository's history, to run beside today's."""

import io
import os
import subprocess
import tarfile

from tests.support.real_parts import ROOT

COMMIT = "3a72309"
FOLDERS = "api", "cli", "engine", "ledger", "replay", "schemas", "services"


def unpacked(folder, commit=COMMIT, folders=FOLDERS):
    """The environment in which `roundproof` is release 1, or None without the history."""
    git = subprocess.run(["git", "archive", commit, *folders], cwd=ROOT, capture_output=True)
    if git.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(git.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(folder / each) for each in folders)}
