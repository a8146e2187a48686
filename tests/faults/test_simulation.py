import asyncio
import json
import logging
import math
import os
import tempfile
from pathlib import Path

import pytest

from roundproof_client.connection.clients import partition_of
from roundproof_ledger.store.store import Position, Store
from roundproof_schemas.errors import Unsafe
from roundproof_services.worker import partition_task, settler, time_slices
from tests.faults.simulation import Record, ScriptedLog, World
from tests.faults.vaults import hold_two, vault
from tests.support.cases import as_bytes, settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, key
from tests.support.play import Game

SEEDS = [int(os.environ["SEED"])] if "SEED" in os.environ else range(2000)
HERE, ELSEWHERE = (next(p for p in "abcdef" if partition_of(p, 2) == at) for at in (0, 1))


def without_controls():
    game = Game(HERE)
    game.play("Ah Kh", "Qh Jh Th 2c 3c", progressive=100, dealer="5d 6d")
    game.bet("river", 1000)
    game.again(game.events[-1])
    game.correct({1: "Ah Kd"})
    game.void()
    return game


def under_controls():
    game = vault(HERE)
    win, refund = hold_two(game, "r1")
    assert game.adjust(5000, by=[]).said == "not_authorised"
    assert game.resolve(win).said == "accepted"
    game.again(game.events[-1])
    game.void()
    assert game.resolve(refund, "forfeit").said == "accepted"
    return game


class Script:
    """A game's events among records that belong elsewhere, and what must come of them."""

    def __init__(self, folder, game, *roots):
        self.roots = roots
        ledger = settled(folder, game.events, f"with-{len(roots)}-roots")
        self.wallet = run("export", "wallet", "--ledger", ledger).raw.splitlines()
        self.forwards = [b"wrong partition", b"and the last record gives no pit an entry"]
        values = [(HERE.encode(), each) for each in as_bytes(game.events)]
        values[7:7] = [(None, b"no pit"), (ELSEWHERE.encode(), self.forwards[0])]
        values.append((ELSEWHERE.encode(), self.forwards[1]))
        self.records = [Record(3 * at // 2, *each) for at, each in enumerate(values)]  # With gaps.


@pytest.fixture
def schedule(tmp_path, monkeypatch, caplog):
    """Runs one seed's schedule and judges it."""
    monkeypatch.setattr(partition_task, "RETRY_SECONDS", 0)
    monkeypatch.setattr(settler, "TRANSACTION_BYTES", 4000)
    monkeypatch.setattr(time_slices, "SLICE_SECONDS", math.inf)  # A schedule has no clock.
    caplog.set_level(logging.ERROR)
    scripts = Script(tmp_path, without_controls()), Script(tmp_path, under_controls(), key(ORIGIN))

    def run_and_judge(seed, **options):
        for old in (memory / "workers").iterdir():
            old.unlink()
        script = scripts[seed // 2 % 2]  # Its lowest bit chooses the broker.
        records = script.records
        world = World(seed, records, memory / "workers", roots=script.roots, **options)
        loop.run(world.run())
        entries = [json.loads(data) for _, data in world.broker.ledger]
        assert world.broker.wallet == script.wallet, "the wallet is wrong"
        assert [each["offset"] for each in entries if "offset" in each] == [
            r.offset for r in records
        ], "a record has no entry, or two"
        assert [each.value for each in world.broker.forwards] == script.forwards
        for pit in (HERE, "stray:0"):
            seqs = [entry["seq"] for entry in entries if entry["pit"] == pit]
            assert seqs == list(range(1, len(seqs) + 1))
        return world.faults

    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=in_memory) as folder, asyncio.Runner() as loop:
        memory = Path(folder)
        (memory / "workers").mkdir()
        with Store.writing(memory / "empty"):
            pass
        yield run_and_judge


@pytest.mark.slow
def test_every_schedule_of_crashes_and_unknown_results_settles_exactly_once(schedule):
    met = set()
    for seed in SEEDS:
        try:
            met.update(schedule(seed))
        except Exception as error:
            raise AssertionError(f"Repeat this with SEED={seed} pytest {__file__}") from error
    assert len(met) == 4 * 12 or len(SEEDS) == 1, "a fault was never tried at some step"


def test_a_schedule_repeats_from_its_seed(schedule):
    assert schedule(5) == schedule(5) != schedule(6)


@pytest.mark.slow
def test_the_check_of_gaps_alone_keeps_the_ledger_whole_where_fencing_fails(schedule):
    for seed in range(300):
        schedule(seed, fences=False)


def fails_somewhere(schedule, error, words, **options):
    """At the first seed that fails at all, and for this reason."""
    with pytest.raises(error, match=words):  # noqa: PT012
        for seed in range(300):
            schedule(seed, **options)


def test_the_simulation_catches_a_store_that_commits_before_kafka(schedule, monkeypatch):
    real = settler.Settler._check_that_nobody_wrote_before

    async def check_and_save(self, first):
        await real(self, first)
        offset, data = self._log._broker.pending[0][-1]
        entry = json.loads(data)
        self._follower.move_to(Position(offset, entry["pit"], entry["seq"]))
        self.save()

    monkeypatch.setattr(settler.Settler, "_check_that_nobody_wrote_before", check_and_save)
    fails_somewhere(schedule, Unsafe, "(differs from|has no committed entry .* as) this copy")


def test_the_simulation_catches_a_worker_that_does_not_catch_up(schedule, monkeypatch):
    async def nothing(*_):
        yield []

    monkeypatch.setattr(ScriptedLog, "read", nothing)
    fails_somewhere(schedule, AssertionError, "a record has no entry, or two")


def test_the_simulation_catches_a_worker_that_allows_any_gap(schedule, monkeypatch):
    monkeypatch.setattr(ScriptedLog, "holds_data", lambda *_: asyncio.sleep(0, False))
    fails_somewhere(schedule, Unsafe, r"should come next, but entry \d+ does", fences=False)
