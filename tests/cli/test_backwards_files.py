"""A file that lists the newest event first is refused, and no other is."""

import gzip
import json
from datetime import timedelta
from random import Random

import pytest

from roundproof_ledger.files.time_order import EVENTS_PER_LOOK, run_backwards
from roundproof_schemas.parsing import parse_event
from tests.support import kafka_tools as tools
from tests.support.cases import CASES, events_of, simulated
from tests.support.commands import run, run_process
from tests.support.real_parts import ROOT

ORDINARY = ROOT / "tests" / "ordinary-files"
NEWEST_FIRST = ORDINARY / "newest-first.jsonl"
NIGHT = list(map(parse_event, simulated(90, pits=3, tables=6)))
ROUND = list(map(parse_event, NEWEST_FIRST.read_bytes().splitlines()[::-1]))


def timed(events, time_of):
    return [event.model_copy(update={"at": time_of(event)}) for event in events]


def day(number):
    days = [
        event.model_copy(update={"round": f"day{number}-{event.round}"})
        for event in NIGHT[:200]
        if hasattr(event, "round")
    ]
    return timed(days, lambda event: event.at + timedelta(days=number))


def with_swaps(events, count):
    events, random = list(events), Random(1)
    for at in random.sample(range(len(events) - 1), count):
        events[at : at + 2] = events[at + 1], events[at]
    return events


def skew(event):
    return timedelta(minutes=Random(getattr(event, "round", "")).randrange(60))


DAYS = [*day(5), *day(4), *day(3), *day(2), *day(1)]
FORWARDS = {
    "a night": NIGHT,
    "one round": ROUND,
    "one round with two swaps": with_swaps(ROUND, 2),
    "a night with many swaps": with_swaps(NIGHT, len(NIGHT) // 10),
    "times in whole minutes": timed(NIGHT, lambda event: event.at.replace(second=0, microsecond=0)),
    "one round in two minutes": timed(
        ROUND, lambda event: event.at.replace(minute=event.at.second // 8, second=0)
    ),
    "tables whose clocks differ": timed(NIGHT, lambda event: event.at + skew(event)),
    "pit after pit": sorted(NIGHT, key=lambda event: event.pit),
    "days joined latest first": DAYS,
    "no round's opening": [event for event in NIGHT if event.type != "round_opened"],
}


@pytest.mark.parametrize("name", FORWARDS)
def test_only_the_reverse_of_an_ordinary_file_runs_backwards(name):
    assert (run_backwards(FORWARDS[name]), run_backwards(FORWARDS[name][::-1])) == (False, True)


def test_days_joined_latest_first_may_have_only_dates():
    midnight = {"hour": 0, "minute": 0, "second": 0, "microsecond": 0}
    assert not run_backwards(timed(DAYS, lambda event: event.at.replace(**midnight)))


def test_the_rules_may_stand_before_a_reversed_listing():
    assert run_backwards([NIGHT[0], *NIGHT[:0:-1]])


def test_a_reversed_start_or_a_pair_is_only_a_few_events():
    assert not run_backwards(ROUND[::-1] + NIGHT)
    assert not run_backwards(ROUND[1::-1])


@pytest.mark.parametrize("case", CASES)
def test_no_acceptance_case_runs_backwards(case):
    assert not run_backwards(map(parse_event, events_of(case).read_bytes().splitlines()))


def test_an_ordinary_file_is_not_read_to_its_end():
    events = iter(NIGHT)
    run_backwards(events)
    assert len(list(events)) == len(NIGHT) - EVENTS_PER_LOOK > 0


LINES = NEWEST_FIRST.read_bytes().splitlines()
FILES = {
    "as it is": NEWEST_FIRST.read_bytes(),
    "gzipped": gzip.compress(NEWEST_FIRST.read_bytes()),
    "an array": json.dumps(list(map(json.loads, LINES)), indent=2).encode("utf-16"),
    "with a malformed event": b"\n".join([*LINES[:2], b"{}", *LINES[2:]]),
    "published in that order": tools.kafka_ui(tools.on_topic(LINES)),
}


@pytest.mark.parametrize("form", FILES)
def test_it_is_refused_before_a_ledger_is_made(form, tmp_path):
    (tmp_path / "events").write_bytes(FILES[form])
    ran = run("settle", tmp_path / "events", "--ledger", tmp_path / "l", status=2)
    assert "times run backwards" in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["events"]


def test_it_is_refused_before_a_broker_is_called(monkeypatch):
    monkeypatch.delattr("roundproof_client.event_files.Publisher")
    ran = run("publish", NEWEST_FIRST, "--kafka", "unused:9092", status=2)
    assert "times run backwards" in ran.err


def test_the_flag_or_a_pipe_takes_it_as_it_is(tmp_path):
    flagged = run("settle", NEWEST_FIRST, "--ledger", tmp_path / "a", "--as-is")
    piped = run("settle", "-", "--ledger", tmp_path / "b", stdin=NEWEST_FIRST.read_bytes())
    assert "Refused: 11" in flagged.out == piped.out


@pytest.mark.slow
def test_standard_input_may_be_a_regular_file(tmp_path):
    with NEWEST_FIRST.open("rb") as file:
        ran = run_process("settle", "-", "--ledger", tmp_path / "l", stdin=file, status=2)
    assert "times run backwards" in ran.err
    with (ORDINARY / "kcat.jsonl").open("rb", buffering=0) as file:
        file.readline()
        assert (
            "Events: 11." in run_process("settle", "-", "--ledger", tmp_path / "l", stdin=file).out
        )
