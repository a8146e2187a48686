"""Memory is bounded, and an event costs the same wherever its round has been kept meanwhile."""

import dataclasses
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from unittest import mock

import pytest

import roundproof
from roundproof_ledger import embedded, round_cache, writer
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.spill import Spill
from tests.support.cases import settled
from tests.support.chaos import disorderly
from tests.support.commands import run
from tests.support.ledger_play import LedgerGame


@pytest.fixture
def little_memory(monkeypatch):
    """One round of each kind, and one pit."""
    for name in ("MAX_OPEN_ROUNDS", "MAX_FINISHED_ROUNDS", "MAX_RELOADED_BYTES"):
        monkeypatch.setattr(round_cache, name, 1)
    monkeypatch.setattr(writer, "MAX_PITS_IN_MEMORY", 1)
    monkeypatch.setattr(writer, "MAX_HELD_ENTRIES", 3)


def entries_read_by(action):
    with mock.patch.object(
        LedgerReader, "entry", autospec=True, side_effect=LedgerReader.entry
    ) as reads:
        action()
    return reads.call_count


def interleaved(rounds, players, pit="main"):
    """Every round's first event, then every round's second, and so on."""
    game = LedgerGame(pit, shared_seats=True)
    for number in range(rounds):
        game.open(f"r{number}")
        for player in range(players):
            game.ante(f"p{player}")
        game.close_betting()
        game.deal(1, "Ah Ad")
        game.deal("flop", "2c 7d 9h")
        game.close()
    rules, *events = game.events
    length = len(events) // rounds
    return [rules, *chain.from_iterable(events[step::length] for step in range(length))]


@pytest.mark.parametrize("bytes_in_memory", [round_cache.MAX_RELOADED_BYTES, 1])
def test_republishing_reads_each_entry_once_however_many_rounds_take_turns(
    bytes_in_memory, tmp_path, monkeypatch
):
    monkeypatch.setattr(round_cache, "MAX_RELOADED_BYTES", bytes_in_memory)
    events = interleaved(rounds=round_cache.MAX_FINISHED_ROUNDS + 8, players=10)
    ledger = settled(tmp_path, events)
    entries = run("audit", "--ledger", ledger, "--json").json["entries"]
    assert entries_read_by(lambda: settled(tmp_path, events + events)) < entries * 1.05
    assert entries_read_by(lambda: run("audit", "--ledger", ledger)) < entries * 1.5


def test_late_bets_that_rotate_among_large_rounds_load_each_once(monkeypatch):
    monkeypatch.setattr(round_cache, "MAX_RELOADED_BYTES", 1)
    game = LedgerGame(publish=False)
    for event in interleaved(rounds=3, players=50):
        game.again(event)
    game.writer = writer.LedgerWriter(game.store)

    def late_bets(player):
        for game.round in ("r0", "r1", "r2"):
            assert game.ante(player).paid[0]["reason"] == "round_closed"

    assert entries_read_by(lambda: late_bets("first")) > 3 * 100
    assert entries_read_by(lambda: [late_bets(f"p{number}") for number in range(50)]) == 0


@pytest.mark.slow
def test_rounds_with_long_events_leave_memory_sooner(monkeypatch):
    def rounds_spilled(meta):
        game = LedgerGame.of([event | {"meta": meta} for event in interleaved(8, 3)])
        game.writer = writer.LedgerWriter(game.store)
        with mock.patch.object(Spill, "put", autospec=True, side_effect=Spill.put) as spills:
            for number in range(8):
                game.ante("late", round=f"r{number}")
        return spills.call_count

    monkeypatch.setattr(round_cache, "MAX_RELOADED_BYTES", 1 << 20)
    assert rounds_spilled({}) == 0 < rounds_spilled({"note": "x" * 40_000})


def test_earlier_duplicates_are_not_parsed_when_a_round_is_loaded():
    events = interleaved(1, 10)
    game = LedgerGame.of(events + events[1:] * 5)
    game.writer = writer.LedgerWriter(game.store)
    counting = dataclasses.replace(ENGINES[1], parse=mock.Mock(wraps=ENGINES[1].parse))
    with mock.patch.dict(ENGINES, {1: counting}):
        game.ante("late", round="r0")
    assert len(events) <= counting.parse.call_count < 2 * len(events)


def test_one_pit_too_many_costs_little(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_PITS_IN_MEMORY", 100)
    by_pit = [interleaved(1, 20, f"pit-{number}") for number in range(101)]
    events = list(chain.from_iterable(zip(*by_pit, strict=True)))
    assert entries_read_by(lambda: settled(tmp_path, events)) < len(events)


@pytest.mark.parametrize("uses_per_spill", [round_cache.USES_PER_SPILL, 20])
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_entries_are_the_same_however_little_memory_there_is(
    seed, uses_per_spill, request, monkeypatch
):
    def entries_of(events):
        game = LedgerGame(publish=False)
        return [entry for event in events for entry in game.again(event).entries]

    played = disorderly(seed, 250)[0].events
    other_pit = [event | {"pit": "other"} for event in disorderly(seed + 100, 250)[0].events]
    events = [*chain.from_iterable(zip(played, other_pit, strict=False)), *played]
    expected = entries_of(events)
    request.getfixturevalue("little_memory")
    monkeypatch.setattr(round_cache, "USES_PER_SPILL", uses_per_spill)
    assert entries_of(events) == expected


def test_small_events_with_many_results_are_committed_a_few_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "ENTRIES_PER_COMMIT", 100)
    game = LedgerGame(publish=False)
    for event in interleaved(rounds=1, players=40):
        game.again(event)
    game.round = "r0"
    for _ in range(20):
        game.correct({1: "Ks Kd"})
    sizes, commit = [0], Store.commit

    def note_and_commit(store):
        sizes.append(head.size if (head := store.head("main")) else 0)
        commit(store)

    monkeypatch.setattr(Store, "commit", note_and_commit)
    result = roundproof.settle(game.events, tmp_path / "night.ledger")
    assert result.instructions == 21 * 40
    assert max(after - before for before, after in pairwise(sizes)) < 100 + 42


def test_the_temporary_file_is_closed_whichever_thread_collects_it(monkeypatch):
    errors, held = [], [Spill()]
    monkeypatch.setattr(sys, "unraisablehook", errors.append)
    with ThreadPoolExecutor(1) as other:
        other.submit(held.clear).result()
    assert errors == []
