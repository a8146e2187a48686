"""Events whose `at` and arrival fall in different periods."""

import pytest

from roundproof_analysis.reports import NAMES
from tests.support.arrivals import arrived, forwarded, with_arrivals
from tests.support.cases import settled
from tests.support.commands import on, run
from tests.support.controls import Controlled
from tests.support.forgery import as_export, exported, sealed
from tests.support.play import APPROVAL, Game

MARCH = "--from", "2026-03-01", "--to", "2026-03-31"
APRIL = "--from", "2026-04-01", "--to", "2026-04-30"
BY_ARRIVAL = "--clock", "arrival"
LATER = "2026-04-09T10:00:00Z"
LAST_SECOND, FIRST_SECOND = "2026-03-31T23:59:59Z", "2026-04-01T00:00:00Z"


def column(name, source, heading, *options):
    return [row[heading] for row in run("report", name, *source, "--json", *options).lines]


@pytest.fixture(scope="module")
def backdated(tmp_path_factory):
    game = Game()
    game.play()
    game.adjust(50_000_000, "bo-secret", id="big")
    origins = {"big": forwarded("2026-03-01T20:00:13Z", LATER)}
    return "--ledger", with_arrivals(tmp_path_factory.mktemp("clocks"), game, origins)


def test_the_clock_decides_the_period_and_the_day(backdated):
    assert column("revenue", backdated, "adjusted", *MARCH) == ["500000.00", "0.00"]
    assert column("revenue", backdated, "adjusted", *APRIL) == []
    assert column("revenue", backdated, "adjusted", *MARCH, *BY_ARRIVAL) == ["0.00"]
    assert column("performance", backdated, "day", *APRIL, *BY_ARRIVAL) == ["2026-04-09"]
    (row,) = run("report", "amendments", *backdated, *APRIL, *BY_ARRIVAL, "--json").lines
    assert (row["at"][:10], row["arrived"][:10]) == ("2026-03-01", "2026-04-09")


@pytest.mark.parametrize("name", NAMES)
def test_every_report_names_it_in_both_periods_by_either_clock(name, backdated):
    for period, words in ((MARCH, "Dated in the period"), (APRIL, "Arrived in the period")):
        for clock in ("at", "arrival"):
            command = "report", name, *backdated, *period, "--clock", clock
            assert "500000.00" in run(*command).out.partition(words)[2]
            for form in ("--csv", "--json"):
                ran = run(*command, form)
                assert "bo-secret" in ran.err.partition(words)[2]
                assert words not in ran.out
    assert not run("report", name, *backdated, "--json").err


def test_an_operator_is_told_only_of_its_own(backdated):
    assert not run("report", "revenue", *backdated, *MARCH, "--operator", "bolt", "--json").err
    assert "bo-secret" in run("report", "revenue", *backdated, *MARCH, "--operator", "acme").out


@pytest.mark.slow
def test_an_import_reports_by_arrival_all_that_it_reports_by_date(tmp_path):
    game = Controlled(rules={"progressive__p1_bp": {"pair": 1}}, hold_from={"USD": 1500})
    game.play(progressive=100)
    game.ante()
    game.correct({"river": "4d"})
    game.adjust_jackpot(500)
    game.open("r2")
    game.ante()
    origins = {event["id"]: arrived(LATER) for event in game.events}
    source = "--ledger", with_arrivals(tmp_path, game, origins)

    def rows(name, *options):
        found = run("report", name, *source, "--json", *options).lines
        times = "day", "opened", "arrived", "began"
        return [{key: row[key] for key in row if key not in times} for row in found]

    for name in set(NAMES) - {"cut-off"}:
        assert rows(name, *APRIL, *BY_ARRIVAL) == rows(name, *MARCH) != []
        assert rows(name, *MARCH, *BY_ARRIVAL) != rows(name, *MARCH)


def test_a_crowd_at_midnight_or_in_an_import_hides_nothing_that_matters(tmp_path):
    game = Game(shared_seats=True)
    game.open(at=LAST_SECOND)
    for number in range(200):
        game.ante(f"p{number}", amount=2000, at=LAST_SECOND)
        game.adjust(1 + number, f"p{number}")
    game.ante("backdated")
    game.adjust(-50_000_000, "big", at=LAST_SECOND)
    origins = {event["id"]: arrived(FIRST_SECOND) for event in game.events[1:]}
    source = "--ledger", with_arrivals(tmp_path, game, origins)
    notice = run("report", "revenue", *source, *MARCH, "--json").err
    assert len(notice.splitlines()) < 40
    assert "big" in notice.splitlines()[3]
    assert "backdated" in notice
    assert "201. Paid to wallets: USD -499,799.00." in notice
    assert len(column("cut-off", source, "entry", *MARCH)) == len(origins)


def test_a_republished_event_is_not_named(tmp_path):
    game = Game()
    game.open()
    game.adjust(5, id="twice")
    game.again(game.events[-1])
    source = "--ledger", with_arrivals(tmp_path, game, {"twice": arrived(LATER)})
    assert column("cut-off", source, "paid", *MARCH) == ["0.05"]


def test_an_event_with_no_arrival_counts_by_its_date_and_the_report_says_so(tmp_path):
    game = Game()
    game.open()
    game.adjust(5, id="unknown")
    of_a_file = "--ledger", settled(tmp_path, game.events, "file")
    of_kafka = "--ledger", with_arrivals(tmp_path, game, {"unknown": arrived(-1)})
    for source, count in ((of_a_file, 3), (of_kafka, 1)):
        assert column("revenue", source, "paid", *MARCH, *BY_ARRIVAL) == ["0.05"]
        for period in (MARCH, APRIL):
            said = run("report", "revenue", *source, *period, *BY_ARRIVAL, "--csv").err
            assert f"no arrival time from the broker: {count}." in said
    assert not run("report", "revenue", *of_a_file, *MARCH, "--csv").err
    assert "no arrival time" in run("report", "revenue", *of_kafka, *MARCH, "--csv").err


def test_on_a_real_broker_a_backdated_adjustment_counts_when_it_arrived(site):
    game = Game()
    game.open(at="2020-01-01T00:00:00Z")
    game.send("jackpot_adjusted", meter=700, reserve=0, at="2020-01-01T00:00:00Z", **APPROVAL)
    site.start()
    site.publish(game.events)
    site.wait_until_settled()
    since = *on(site.cluster), "--from", "2021-01-01"
    assert column("amendments", since, "to_meter") == []
    assert column("amendments", since, "to_meter", *BY_ARRIVAL) == ["7.00"]
    assert "jackpot_adjusted" in run("report", "revenue", *since).out


def test_a_stray_ledger_after_a_pit_changes_no_report(backdated, tmp_path):
    def start(seq, kind):
        return {"v": 1, "pit": "stray:0", "seq": seq, "kind": kind, "engine": 1}

    secret, sent = bytes(32), arrived(LATER) | {"to_pit": "main", "to_partition": 1}
    strays = [start(1, "genesis") | {"secret": secret.hex(), "source": None}]
    strays += [start(seq, "forward") | sent for seq in range(2, 50)]
    lines = exported(backdated[1]) + [sealed(entry, secret) for entry in strays]
    both = run("report", "revenue", "--ledger", as_export(tmp_path, lines), *MARCH)
    assert both.out == run("report", "revenue", *backdated, *MARCH).out
