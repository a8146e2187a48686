"""The parts of a worker that lean on volumes, without a broker."""

import asyncio
import threading
from collections import deque

import pytest

from roundproof_ledger.errors import DamagedIndex, OtherHistory
from roundproof_ledger.store.letting_go import Handover, let_go, take_up
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import pages, whole_tables
from roundproof_ledger.volumes.locations import Directory
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.entries import SourcePartition
from roundproof_schemas.signed.keys import Verifier
from roundproof_services.worker.time_slices import TimeSlices
from roundproof_services.worker.volumes import finder
from tests.support.cases import settled
from tests.support.thin_workers import check_indexes
from tests.support.volumes import Shelved, rough_night

PIT = "pit-2"


class Watched(Directory):
    def __init__(self, folder):
        super().__init__(folder)
        self.asked, self.threads = [], set()

    def read(self, *arguments):
        self.threads.add(threading.current_thread())
        return super().read(*arguments)

    def size_of(self, name):
        self.asked.append(name.split("/")[1])
        return super().size_of(name)


@pytest.fixture(scope="module")
def shelved(tmp_path_factory):
    """With tiny pages, so that its index is several levels deep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "LEAF_ROWS", 3)
        patch.setattr(pages, "BRANCH_ROWS", 4)
        return Shelved(tmp_path_factory.mktemp("shelved"), rough_night(60))


def up_to(volumes, number=None):
    sealed = volumes.sealed(PIT, number) if number else volumes.latest(PIT)
    return PitVolumes(volumes, PIT, sealed.bookmark)


def rows_in(path, table):
    with Store.reading(path) as store:
        return store.sql.execute(f"SELECT * FROM {table} WHERE pit = ?", (PIT,)).fetchall()


@pytest.mark.parametrize("stops", [(), (1,), (3, 4), (2, 9)])
@pytest.mark.parametrize("for_worker", [True, False])
def test_a_pit_skips_ahead_and_reads_only_in_other_threads(
    shelved, tmp_path, monkeypatch, stops, for_worker
):
    monkeypatch.setattr(whole_tables, "PAGES_PER_READ", 3)
    location, path = Watched(shelved.location), tmp_path / "file"
    slices = TimeSlices(lambda: None, lambda: None)
    for number in (*stops, None):
        bookmark = up_to(Volumes.at(shelved.location), number).bookmark
        with Store.writing(path, for_worker=for_worker) as store:
            deque(store.check_if_needed(), maxlen=0)
            asyncio.run(slices.run(take_up(store, PitVolumes(Volumes(location), PIT, bookmark))))
            store.commit()
        check_indexes(path)
    assert location.threads
    assert threading.current_thread() not in location.threads
    for table in ("pits", "rounds", "holds", "wallets"):
        assert rows_in(path, table) == rows_in(shelved.ledger, table)


def test_another_history_is_told_from_a_damaged_index(shelved, tmp_path):
    handover = Handover.of(up_to(Volumes.at(shelved.location), 5))
    short = settled(tmp_path, rough_night(60)[:300], "short")
    with Store.writing(short) as store, pytest.raises(OtherHistory):
        deque(take_up(store, handover.older), maxlen=0)
    with Store.writing(settled(tmp_path, rough_night(60))) as store, pytest.raises(OtherHistory):
        deque(let_go(store, handover), maxlen=0)
    with Store.writing(shelved.ledger) as store:
        store.sql.execute("UPDATE nodes SET hash = zeroblob(32) WHERE level = 8")
        with pytest.raises(DamagedIndex):
            deque(let_go(store, handover), maxlen=0)


def test_looking_costs_the_same_with_500_pits_and_finds_the_largest_first(shelved):
    async def look(times):
        volumes = Volumes(location := Watched(shelved.location))
        trusted = TrustedVolumes(volumes, [Verifier.parse(shelved.verifier)])
        looker = finder.Finder(trusted, SourcePartition(0, 1, {}), {})
        looker.sizes = {f"idle-{number}": 30 for number in range(500)}
        looker.sizes[PIT] = up_to(volumes).last
        for _ in range(times):
            await looker._look()
        return looker.found, location.asked

    found, asked = asyncio.run(look(10))
    assert list(found) == [asked[0]] == [PIT]
    assert len(asked) == len(set(asked)) == 1 + 10 * finder.MISSES_PER_LOOK
