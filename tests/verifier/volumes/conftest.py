import shutil

import pytest

from roundproof_replay.audit.volumes import unfinished
from tests.support.rewritten_volumes import Rewriter
from tests.support.volumes import Shelved, rough_night


@pytest.fixture(scope="session")
def shelved(tmp_path_factory):
    """Two pits of five or more volumes each. It is only read."""
    return Shelved(tmp_path_factory.mktemp("shelved"), rough_night(24), entries=80)


@pytest.fixture
def pit(shelved, tmp_path):
    """A copy of the first, to damage."""
    location = shutil.copytree(shelved.location, tmp_path / "volumes")
    shutil.rmtree(location / "pits/pit-2")
    return Rewriter(location, shelved.key)


@pytest.fixture(autouse=True)
def no_archiver_at_work(monkeypatch):
    monkeypatch.setattr(unfinished, "PATIENCE_SECONDS", 0)
