import lzma
import shutil
from pathlib import Path

import pytest

from tests.golden.support import RELEASE_2


@pytest.fixture
def release_2(tmp_path, monkeypatch):
    """The test runs in a copy of that folder, to which the location has moved."""
    monkeypatch.chdir(shutil.copytree(RELEASE_2, tmp_path / RELEASE_2.name))
    for packed in Path().glob("*/*.sqlite.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    monkeypatch.setenv("ROUNDPROOF_VOLUMES", str(Path("volumes").absolute()))
