import shutil

import pytest

from roundproof_ledger.store.checks.stretches import JoinedIndexes
from roundproof_replay.audit import parallel, stretches
from roundproof_replay.audit.volumes import unfinished
from tests.support.volumes import Shelved, rough_night


@pytest.fixture(scope="session")
def shelved(tmp_path_factory):
    """Two pits of some seven volumes each. It is only read."""
    return Shelved(tmp_path_factory.mktemp("shelved"), rough_night(60), entries=190)


@pytest.fixture
def location(shelved, tmp_path):
    """A copy to damage."""
    return shutil.copytree(shelved.location, tmp_path / "volumes")


@pytest.fixture(autouse=True)
def no_archiver_at_work(monkeypatch):
    monkeypatch.setattr(unfinished, "PATIENCE_SECONDS", 0)


@pytest.fixture
def in_stretches(monkeypatch):
    """Call it, and from then on even a small ledger is shared out. Gives which stretches count."""

    def begin(*, in_processes=False):
        joined, join = [], JoinedIndexes.join

        def noted(self, stretch):
            joined.append(join(self, stretch))
            return joined[-1]

        monkeypatch.setattr(JoinedIndexes, "join", noted)
        monkeypatch.setattr(parallel, "WORTH_A_PROCESS", 1)
        monkeypatch.setattr(parallel, "cores", lambda: 2)
        monkeypatch.setattr(stretches, "SHORTEST", 70)
        monkeypatch.setattr(stretches, "LONGEST", 130)
        if not in_processes:
            monkeypatch.setattr(parallel.Jobs, "start", lambda _: None)
        return joined

    return begin
