"""What a writer with no key can cost a worker, by sending much of it."""

import asyncio
import json
import tracemalloc
from collections import deque
from unittest import mock

from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.parsing import parse_event
from roundproof_services.worker import intake
from roundproof_services.worker.arrivals import Arrivals
from roundproof_services.worker.kafka.log import Transaction
from roundproof_services.worker.monitoring import entry_alarms
from roundproof_services.worker.monitoring.holds import NAMED_HOLDS
from roundproof_services.worker.tally import Tally
from roundproof_services.worker.time_slices import TimeSlices
from roundproof_services.worker.volumes.old_rounds import OldRounds
from roundproof_services.worker.volumes.waiting import VolumeWait
from tests.faults.simulation import Record
from tests.support.controls import Controlled
from tests.support.ledger_play import LedgerGame
from tests.support.play import APPROVAL

PADDING = {"padding": "x" * 60_000}


def written(events):
    """A store with these events, and all their entries."""
    game = LedgerGame(publish=False)
    for text in (json.dumps(each).encode() for each in events):
        game.writer.record(parse_event(text), text)
    return game.store, game.store.take_new().entries


def take_a_step(records):
    game, arrivals = LedgerGame(), Arrivals(0, 1, checks_clocks=False)
    slices = TimeSlices(lambda: None, lambda: None)
    old_rounds = OldRounds(game.store, game.writer, slices, VolumeWait(0))
    taker = intake.Intake(game.writer, 0, 1, arrivals, old_rounds, guards_new_pits=False)
    asyncio.run(taker.take(records, Transaction(), 2 << 20))


def peak_bytes_of(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_many_faults_of_one_record_are_not_kept_while_the_next_is_parsed():
    event = {"v": 2, "type": "round_closed", "pit": "main", "signatures": [{}] * 2000}
    record = Record(0, b"main", json.dumps(event).encode(), 1, ())
    take_a_step(deque([record]))  # What is built only once is built now.
    one = peak_bytes_of(lambda: take_a_step(deque([record])))
    assert peak_bytes_of(lambda: take_a_step(deque([record] * 12))) < 1.3 * one


def test_large_records_are_parsed_a_few_at_a_time():
    """Nothing else runs meanwhile, not even the heartbeat that keeps the worker in its group."""
    value = json.dumps({"pit": "main"} | PADDING).encode()
    records = deque(Record(offset, b"main", value, 1, ()) for offset in range(100))
    with mock.patch.object(intake, "parse_event", wraps=parse_event) as parse:
        take_a_step(records)
    assert parse.call_count == 100 - len(records) <= 3


def test_a_pit_loads_without_holding_its_unauthorised_events():
    game = Controlled()
    for _ in range(100):
        game.send("jackpot_adjusted", meter=1, reserve=0, meta=PADDING, by=[], **APPROVAL)
    store, _ = written(game.events)
    store.save()
    assert peak_bytes_of(lambda: LedgerWriter(store).state_of("main")) < 2_000_000


def test_held_refunds_do_not_keep_a_held_win_from_being_named():
    game = Controlled(hold_from={})
    for _ in range(NAMED_HOLDS):
        game.ante()
    (won,) = game.play(round="r2").paid
    (store, entries), tally = written(game.events), Tally()
    tally.add(entries)
    with mock.patch.object(entry_alarms, "raise_alarm") as alarm:
        entry_alarms.raise_alarms_for(tally, store)
    assert won["hold"] in [call.kwargs.get("hold") for call in alarm.call_args_list]
