"""A day costs the same however many days lie around it, and is checked as strictly as all."""

import json
from collections import Counter
from datetime import datetime, timedelta

import pytest

from roundproof_analysis.reports import NAMES
from roundproof_ledger.store.hours.times import Timed, buckets_between, buckets_with, hour_of
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import Directory
from roundproof_schemas.entries import EventEntry
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forgery import execute
from tests.support.play import Game
from tests.support.volumes import Shelved

DAY = "--from", "2026-03-03", "--to", "2026-03-03"
ROUNDS_A_DAY = 40


def history(days_around):
    """With new rules each day, and a void on the third of March of the first round of all."""
    game, third = Game(publish=False), datetime.fromisoformat("2026-03-03T00:00:00Z")
    for day in range(-days_around, days_around + 1):
        first = len(game.events)
        game.publish()
        for number in range(ROUNDS_A_DAY):
            game.play(round=f"r{day}/{number}", progressive=100)
        if day == 0:
            game.void(round=f"r{-days_around}/0")
        for number, event in enumerate(game.events[first:]):
            event["at"] = (third + timedelta(days=day, minutes=2 * number)).isoformat()
    return game.events


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    return [
        Shelved(tmp_path_factory.mktemp("history"), history(days), entries=1_000)
        for days in (2, 12)
    ]


@pytest.fixture
def work(monkeypatch):
    """Entries read from a file, and bytes of volumes' entries."""
    counts, entries, data, read = Counter(), Store.entries, Store.data, Directory.read

    def counted_entries(*arguments):
        for row in entries(*arguments):
            counts["entries"] += 1
            yield row

    def counted_data(*arguments):
        counts["entries"] += 1
        return data(*arguments)

    def counted_read(location, name, *arguments):
        content = read(location, name, *arguments)
        counts["bytes"] += len(content) * name.endswith(".jsonl.zst")
        return content

    monkeypatch.setattr(Store, "entries", counted_entries)
    monkeypatch.setattr(Store, "data", counted_data)
    monkeypatch.setattr(Directory, "read", counted_read)
    return counts


def book_of(shelved):
    rows = ["ID,Player,Currency,Amount"]
    for line in run(
        "export", "statement", "--operator", "acme", *DAY, "--ledger", shelved.ledger
    ).lines:
        if paid := line.get("instruction"):
            rows.append(f"{paid['id']},ann,USD,{paid['amount']}")
        elif line["type"] == "stake":
            rows.append(f"{line['debit']},ann,USD,{-line['amount']}")
    (book := shelved.folder / "book.csv").write_text("\n".join(rows))
    return book


@pytest.mark.parametrize("form", ["ledger", "location"])
@pytest.mark.parametrize("command", [*NAMES, "statement", "reconcile", "watch"])
def test_the_work_does_not_grow(histories, work, form, command):
    def cost(shelved):
        words = {
            "statement": ["export", "statement", "--operator", "acme"],
            "reconcile": ["reconcile", book_of(shelved), "--operator", "acme", "--minor-units"],
            "watch": ["watch"],
        }.get(command, ["report", command])
        work.clear()
        run(*words, *DAY, "--ledger", getattr(shelved, form), status=int(command == "watch"))
        return work["entries" if form == "ledger" else "bytes"]

    short, long = map(cost, histories)
    assert 0 < long <= short * (1.05 if form == "ledger" else 1.5)  # Blocks lie differently.


@pytest.fixture
def ledger(tmp_path):
    return settled(tmp_path, history(1))


@pytest.mark.parametrize(
    "change", ["UPDATE entries SET entry = entry || ' '", "DELETE FROM entries"]
)
def test_damage_in_the_period_stops_its_report_and_no_other(ledger, change):
    with Store.reading(ledger) as store:
        opening = store.opening("main", "r0/20")
    assert isinstance(opening, EventEntry)
    execute(ledger, f"{change} WHERE seq = ?", opening.seq + 1)
    refused = run("report", "revenue", *DAY, "--ledger", ledger, status=1)
    assert f"ntry {opening.seq + 1} " in refused.err
    run("report", "revenue", "--from", "2026-03-04", "--ledger", ledger)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM hours WHERE matter = 'events' AND block = 2",
        "UPDATE hours SET bucket = bucket + 999 WHERE matter = 'jackpot' AND level = 0",
        "UPDATE hours SET last = last - 1 WHERE matter = 'currencies'",
        "UPDATE hours_filed SET size = size + 1",
        "UPDATE hours_filed SET figures = 3",
        "INSERT INTO hours_filed VALUES ('next', 500, NULL)",
    ],
)
def test_an_audit_checks_the_index(ledger, change):
    execute(ledger, change)
    assert "`hours`" in json.dumps(run("audit", "--ledger", ledger, "--json", status=1).json)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM hours",
        "UPDATE hours SET first = first + 100000, last = last + 100000",
        "DELETE FROM hours WHERE matter = 'events' AND bucket = 492361",
        "UPDATE hours SET bucket = bucket + 999 WHERE matter = 'events' AND bucket = 492360",
    ],
)
def test_a_report_notices_rows_that_the_index_has_lost(ledger, change):
    execute(ledger, change)
    assert "`hours`" in run("report", "revenue", *DAY, "--ledger", ledger, status=1).err


@pytest.mark.parametrize("offset", ["Z", "z", "+00:00", "+05:30", "-09:45"])
def test_an_event_is_filed_under_its_hour_however_that_is_spelt(tmp_path, offset):
    times = "T20:29:59", " 20:30:00.5", "t23:59:59.9999999", "T00:15:00"
    game = Game()
    for number, time in enumerate(times):
        game.open(f"r{number}")
        game.events[-1]["at"] = f"2026-03-01{time}{offset}"
    with Store.reading(settled(tmp_path, game.events)) as store:
        for recorded in PitReader(store, "main").events():
            assert Timed.of(recorded.entry).dated == hour_of(recorded.event.at)


def test_a_writer_files_what_was_not_filed(ledger, tmp_path, work):
    execute(ledger, "DROP TABLE hours")
    costs = []
    for _ in range(2):
        work.clear()
        costs.append((run("report", "jackpot", *DAY, "--ledger", ledger).out, work["entries"]))
        settled(tmp_path, history(0)[:1])
    assert costs[0][0] == costs[1][0]
    assert costs[1][1] < costs[0][1] / 2
    run("audit", "--ledger", ledger)


@pytest.mark.parametrize("ends", [(5, 6), (15, 16), (16, 31), (300, 17), (255, 4097), (0, 70_000)])
def test_a_bridge_is_found_from_exactly_the_hours_under_it(ends):
    filed = list(buckets_between(*ends))
    assert len(filed) == len(set(filed)) < 100
    for hour in range(max(0, min(ends) - 300), max(ends) + 300, 1 + max(ends) // 5_000):
        assert len(set(buckets_with(hour)) & set(filed)) == (min(ends) <= hour <= max(ends))
