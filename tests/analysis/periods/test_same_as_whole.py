"""Whatever reads only a period gives what a read of every entry gives."""

from contextlib import ExitStack
from datetime import timedelta
from decimal import Decimal
from random import Random

from roundproof_analysis.reports import NAMES, make_report
from roundproof_cli.render.reports import notice_lines
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from tests.support.commands import run
from tests.support.days import START

ZONES = "UTC", "Asia/Macau", "Asia/Kathmandu", "America/New_York"


def periods(count):
    """Days, odd stretches, open ends, and the times to which events are misdated."""
    random = Random(count)
    for _ in range(count):
        start = START + timedelta(minutes=random.randrange(-600, 9_000, 10))
        start += timedelta(days=random.choice([0] * 8 + [-365, 365]))
        end = start + timedelta(minutes=random.choice([10, 50, 400, 3_000]))
        times = [f"{each:%Y-%m-%d %H:%M}" for each in (start, end)]
        day = [f"{start:%Y-%m-%d}"] * 2
        yield (
            *random.choice([day, day, times, times, [None, times[1]], [times[0], None]]),
            (random.choice(ZONES)),
        )


def flags(since, until, zone):
    given = {"--from": since, "--to": until, "--zone": zone}
    return [word for pair in given.items() if pair[1] for word in pair]


def reported(name, store, period, **options):
    report = make_report(name, store, period, large_win=Decimal(20), **options)
    return repr(list(report.rows)), list(notice_lines(report.notice, Words()))


def assert_same(days, *command, places=None):
    whole = run(*command, "--ledger", days.unfiled, status=None)
    assert whole.status in (0, 1, 2), whole.err
    for place in places or days.places:
        assert run(*command, "--ledger", place, status=None) == whole, (command, place)
    return whole


def test_every_report(days):
    random, with_rows = Random(1), set()
    with ExitStack() as stack:
        whole, *stores = map(stack.enter_context, map(Store.reading, [days.unfiled, *days.places]))
        for number, words in enumerate(periods(16)):
            for name in NAMES:
                options = {
                    "clock": random.choice(["at", "at", "arrival"]),
                    "operator": random.choice([None, None, "beta"]),
                }
                expected = reported(name, whole, Period.of(*words), **options)
                with_rows |= {name} if expected[0] != "[]" else set()
                for store in stores if name in ("jackpot", "holds") else [stores[number % 4]]:
                    found = reported(name, store, Period.of(*words), **options)
                    assert found == expected, (name, words, options, store.path)
    assert len(with_rows) >= 8


def test_statements(days):
    for number, words in enumerate(periods(6)):
        operator = ("acme", "beta", "nobody")[number % 3]
        assert_same(days, "export", "statement", "--operator", operator, *flags(*words))


def book_of(days, random):
    """Some rows of any day, of which a few are wrong, dressed up or unknown."""
    rows = ["ID,Player,Currency,Amount", "ghost,ann,USD,-5"]
    for line in run("export", "statement", "--operator", "acme", "--ledger", days.ledger).lines:
        paid = line.get("instruction", line)
        if "amount" in paid and random.random() < 0.3:
            id = paid.get("debit") or random.choice([paid["id"], paid["id"].upper()])
            amount = paid["amount"] * (-1 if "debit" in paid else 1) + (random.random() < 0.1)
            id = random.choice([id] * 9 + [f"'{id}"])
            rows.append(f"{id},{paid['player']},{paid['currency']},{amount}")
    (book := days.folder / "book.csv").write_text("\n".join(rows))
    return book


def test_reconciliations(days):
    random, found = Random(2), set()
    for words in periods(5):
        command = "reconcile", book_of(days, random), "--operator", "acme", "--minor-units"
        result = assert_same(days, *command, *flags(*words), "--json").json
        found |= {finding for finding, count in result["counts"].items() if count}
    assert found >= {"outside", "missing", "unknown", "debit_reused", "wrong_amount"}


def test_an_id_that_lost_its_zeros_is_known_from_any_day(days):
    lines = run("export", "statement", "--operator", "acme", "--ledger", days.ledger).lines
    debit = next(each["debit"] for each in lines if each.get("debit", "").startswith("00"))
    (book := days.folder / "book.csv").write_text(f"ID,Player,Currency,Amount\n{debit[2:]},a,USD,1")
    command = "reconcile", book, "--operator", "acme", "--minor-units", "--from", "2199-01-01"
    assert "a spreadsheet has damaged" in assert_same(days, *command).err


def test_anomalies(days):
    def anomalies(place, *options):
        lines = run("watch", "--json", "--ledger", place, *options, status=None).lines
        return [each["rounds"] if each["alarm"] == "round_left_open" else each for each in lines]

    found = []
    for number, words in enumerate(periods(6)):
        options = *flags(*words), *["--pit", "side"] * (number % 2)
        found += (expected := anomalies(days.unfiled, *options))
        for place in days.places:
            assert anomalies(place, *options) == expected, (options, place)
    always = anomalies(days.ledger)
    reuses = [each for each in always if isinstance(each, dict) and "debit" in each["evidence"]]
    assert found
    for reuse in reuses[:: len(reuses) // 3 + 1]:  # The other use is of another minute.
        minute = "--from", reuse["at"], "--to", reuse["at"].replace(".000000Z", ".5Z")
        assert reuse["seq"] in [
            each["seq"] for each in anomalies(days.location, *minute) if "seq" in each
        ]
    assert anomalies(days.location, "--from", "2000-01-01") == always
    assert anomalies(days.location, "--pit", "side") == anomalies(days.ledger, "--pit", "side")


def test_every_form_passes_its_audit(days):
    for place in days.places:
        run("audit", "--ledger", place)
