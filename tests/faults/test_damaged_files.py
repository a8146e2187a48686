"""Whatever bit is flipped in a worker's file, what it commits is right."""

import asyncio
import json
import logging
import os
import shutil
import sqlite3
from collections import deque
from contextlib import closing
from random import Random

import pytest

from roundproof_client.connection.clients import partition_of
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError
from roundproof_services.worker import partition_task, time_slices
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import SOURCE, Record, ScriptedLog, World
from tests.faults.test_simulation import HERE
from tests.faults.vaults import hold_two, vault
from tests.support.cases import as_bytes
from tests.support.commands import run
from tests.support.controls import ORIGIN, key
from tests.support.damage import bytes_in_use, flip, flip_in_text, tables_in
from tests.support.play import Game

FLIPS_PER_TABLE = int(os.environ.get("FLIPS", "25"))
BESIDE = next(pit for pit in "uvwxyz" if partition_of(pit, 2) == partition_of(HERE, 2))


def before_and_after_a_stop(pit):
    """The second part names every round of the first again, and moves the jackpot."""
    game = Game(pit)
    game.play(round="first", progressive=100)
    game.play(round="second", progressive=100)
    game.open("third")
    game.ante()
    before, game.events = game.events, list(game.events)
    game.void()
    game.round = "first"
    game.void()
    game.play(round="fourth", progressive=100)
    return as_bytes(before), as_bytes(game.events)


def holds_before_and_after_a_stop(pit):
    game = vault(pit)
    win, refund = hold_two(game, "first")
    before = list(game.events)
    assert game.resolve(win).said == game.resolve(refund, "forfeit").said == "accepted"
    return as_bytes(before), as_bytes(game.events)


class Stopped:
    """A stopped worker's file, and the topics as it left them."""

    def __init__(self, folder, is_of_release_1):
        self.file = folder / "partition-0.ledger"
        before, after = before_and_after_a_stop(HERE)
        held, resolved = ([], []) if is_of_release_1 else holds_before_and_after_a_stop(BESIDE)
        values = before + held + after + resolved
        self._records = [Record(at, None, each) for at, each in enumerate(values)]
        self._ledger, self._roots = [], ()
        self._ledger = self._serve(self._records[: len(before)]).ledger
        if held:
            self._roots = [key(ORIGIN)]
            self._ledger = self._serve(self._records[: len(before + held)]).ledger
        if is_of_release_1:
            with closing(sqlite3.connect(self.file)) as sql:
                sql.execute("DROP TABLE checksums")
        self._sound = self.file.read_bytes()

    def mend(self):
        for part in self.file.parent.iterdir():
            part.unlink()
        self.file.write_bytes(self._sound)

    def restart(self):
        """All that is then committed, and the error that stopped the worker, if any."""
        broker = self._serve(self._records)
        return broker.ledger[len(self._ledger) :], broker.wallet, broker.error

    def _serve(self, records):
        world = World(0, records, None, faults=0, roots=self._roots)
        broker = world.broker
        broker.ledger, broker.error = list(self._ledger), None
        broker.ledger_end = self._ledger[-1][0] + 2 if self._ledger else 0
        owner = partition_task.PartitionTask(world, self.file, SOURCE, 0)

        async def until_all_is_settled():
            task = asyncio.create_task(owner.run())
            while not task.done():
                await asyncio.sleep(0)
                if owner.settled_to > records[-1].offset:
                    owner.end()
            await task

        try:
            asyncio.run(until_all_is_settled())
        except RoundproofError as error:
            broker.error = str(error)
        assert owner.state != "stopped", "damage was taken for a bug"
        return broker


@pytest.mark.parametrize("is_of_release_1", [False, True], ids=["today's", "release 1's"])
@pytest.mark.slow
def test_a_worker_is_right_or_rebuilds_or_stops_before_it_commits(
    is_of_release_1, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(partition_task, "RETRY_SECONDS", 0)
    caplog.set_level(logging.ERROR)
    worker = Stopped(tmp_path, is_of_release_1)
    places, tables = bytes_in_use(worker.file), tables_in(worker.file)
    right_entries, right_wallet, _ = worker.restart()
    rebuilt, stopped = set(), set()
    for table in tables:
        random = Random(table)
        for _ in range(FLIPS_PER_TABLE):
            worker.mend()
            flipped = random.choice(places[table]), random.randrange(8)
            flip(worker.file, *flipped)
            entries, wallet, error = worker.restart()
            if error:
                stopped.add(table)
                assert (entries, wallet) == ([], []), (table, flipped)
                continue
            assert wallet == right_wallet, (table, flipped)
            assert [data for _, data in entries] == [data for _, data in right_entries]
            if worker.file.with_suffix(".ledger.damaged").exists():
                rebuilt.add(table)
    assert rebuilt >= {"entries", "pits", "rounds", "wallets", "open_rounds", "positions"}
    # A file's header can come to name a newer format, and release 1's position another offset.
    assert stopped <= {"sqlite_schema", *["positions"] * is_of_release_1}


@pytest.mark.parametrize("round", [b"first", b"third"], ids=["closed", "open"])
def test_a_real_worker_rebuilds_a_file_that_has_lost_a_round(round, site):
    before, after = before_and_after_a_stop("main")
    site.publish(before)
    worker = site.start()
    site.wait_until_settled()
    assert worker.stop() == 0
    (file,) = [each for each in worker.folder.glob("*.ledger") if b"third" in each.read_bytes()]
    flip_in_text(file, "rounds", round)
    site.publish(after)
    site.start().wait_for_log("ALARM local_copy_damaged")
    site.judge()


def test_a_worker_leaves_an_embedded_ledger_in_its_directory_as_it_is(tmp_path):
    (tmp_path / "events").write_bytes(b"\n".join(before_and_after_a_stop(HERE)[0]))
    run("settle", tmp_path / "events", "--ledger", tmp_path / "embedded")
    file = shutil.copy(tmp_path / "embedded", tmp_path / "partition-0.ledger")
    owner = partition_task.PartitionTask(World(0, [], None, faults=0), file, SOURCE, 0)
    with pytest.raises(RoundproofError, match="did not come from Kafka"):
        asyncio.run(owner.run())
    assert file.read_bytes() == (tmp_path / "embedded").read_bytes()


def test_checking_a_file_and_loading_a_round_give_way_to_other_partitions(tmp_path, monkeypatch):
    async def turns_during(work):
        task, turns = asyncio.create_task(work), 0
        while not task.done():
            await asyncio.sleep(0)
            turns += 1
        await task
        return turns

    monkeypatch.setattr(time_slices, "SLICE_SECONDS", -1)
    monkeypatch.setattr(time_slices, "TURNS_GIVEN", 1)
    game = Game(HERE, shared_seats=True)
    game.open()
    for player in range(300):
        game.ante(f"p{player}")
    records = [Record(at, None, json.dumps(each).encode()) for at, each in enumerate(game.events)]
    world = World(0, records, None, faults=0)

    async def turns_to_recover_and_settle(some):
        with Store.writing(tmp_path / "file", for_worker=True) as store:
            settler = Settler(store, ScriptedLog(world), SOURCE, Policy())
            recovering = await turns_during(settler.recover(asyncio.Lock()))
            settling = await turns_during(settler.settle(deque(some)))
            store.sql.execute("DROP TABLE checksums")
            store._checksums = None
            settler.save()
        return recovering, settling

    assert asyncio.run(turns_to_recover_and_settle(records[:-1]))[0] < 20
    assert min(asyncio.run(turns_to_recover_and_settle(records[-1:]))) > 300
