"""The example table server, on the real broker and PostgreSQL, in a pit where closes are signed."""

import json
import os
import re
import signal
import sqlite3
import sys
import time
from contextlib import closing
from random import Random

import pytest

from roundproof import LivePit, WalletConsumer
from tests.examples import dying
from tests.support.commands import run, wait_for
from tests.support.controls import ORIGIN, Controlled, key, key_file
from tests.support.play import APPROVAL, deal, rules
from tests.support.real_parts import ROOT
from tests.support.restoring import play
from tests.support.trimming import Trimming

BETWEEN_STEPS = [
    ("book:Book.debit_bets", "before", 4),
    ("book:Book.debit_bets", "after", 4),
    ("book:Book.roll_back", "before", 1),
    ("book:Book.roll_back", "after", 1),
    ("journal:Journal.add", "after", 12),
    ("journal:Journal.move", "after", 6),
    ("journal:Journal.keep_cards", "after", 4),
    ("journal:Journal.begin", "after", 1),
    ("journal:Journal.end", "before", 1),
    ("roundproof:Publisher.publish", "after", 30),
    ("roundproof:VerdictReader.verdict_of", "after", 30),
]
"""A method, which side of it to die on, and the latest call at which to."""
NEVER = "journal:Journal.end", "after", 0


class Studio:
    def __init__(self, site, book, database, start):
        self.site, self.book, self._database, self._start = site, book, database, start
        self.where = {"kafka": site.cluster.kafka, "prefix": site.cluster.prefix}
        self.journal = site.folder / "journal"
        self.game = Controlled(publish=False, table_keys={"T1": [key("table-1")]})
        self.game.publish()
        site.start("a", "--root", key(ORIGIN))
        play(site, self.game.events)

    def server(self, *options, dies=NEVER, who="table-1"):
        """With `dies=None` it runs as it is, by the clock."""
        program = (
            (dying.__file__, *dies, "--window=600") if dies else (dying.SERVER, "--window=0.3")
        )
        usual = "--database", self._database, "--journal", self.journal
        usual += "--key", key_file(self.site.folder, who), *self.site.source
        folders = str(ROOT / "examples" / "wallet"), os.environ.get("PYTHONPATH")
        env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
        return self._start(sys.executable, *program, *usual, *options, env=env)

    def killed(self, *dies, options=()):
        server = self.server(*options, dies=dies)
        assert server.wait(90) == -signal.SIGKILL, server.log.read_text()

    def send(self, type, **fields):
        """As officers, or as a stranger."""
        self.game.events.append(event := self.game.draft(type, **fields))
        assert play(self.site, [event]) == ["accepted"]

    def open_rounds(self):
        with LivePit("main", **self.where) as pit:
            return pit.open_rounds()

    def entries(self, type):
        entries = run("export", "entries", *self.site.source).lines
        return [each for each in entries if each["kind"] == "event" and each.get("type") == type]

    def outbox(self):
        with closing(sqlite3.connect(self.journal)) as journal:
            return journal.execute("SELECT event, state FROM outbox").fetchall()

    def pay(self):
        positions = self.book.positions()
        with WalletConsumer(**self.where, operator="acme", positions=positions) as consumer:
            for instruction, position in consumer.until_now():
                self.book.apply(instruction, position, check_debits=True)

    def check_the_books(self):
        assert self.open_rounds() == []
        self.pay()
        query = "SELECT id, player, currency, amount FROM movements WHERE kind <> 'deposit'"
        with self.book.db.cursor().copy(f"COPY ({query}) TO STDOUT CSV HEADER") as rows:
            (book := self.site.folder / "book.csv").write_bytes(b"".join(rows))
        run("reconcile", book, *self.site.source, "--operator", "acme", "--minor-units")


@pytest.fixture
def studio(site, book, database, start):
    return Studio(site, book, database, start)


@pytest.fixture
def on_the_felt(example, monkeypatch):
    """The cards that the stand-in scanner sees at a seat."""
    monkeypatch.syspath_prepend(dying.SERVER)
    from journal import Place
    from stand_ins import SeededScanner

    return lambda round, seat: " ".join(SeededScanner().read(round, Place("seat", seat)))


def said(server, pattern):
    def found():
        has_ended, log = server.poll() is not None, server.log.read_text()
        assert re.search(pattern, log) or not has_ended, log
        return re.search(pattern, log)

    return wait_for(found, f"{pattern!r} in {server.log}", 60)


def ends(server):
    assert server.wait(90) == 0, server.log.read_text()
    return server.log.read_text()


def test_it_is_killed_at_random_moments_and_the_books_reconcile(studio):
    random = Random(1)
    for number, (method, when, latest) in enumerate(
        random.sample(BETWEEN_STEPS, len(BETWEEN_STEPS))
    ):
        studio.killed(method, when, random.randint(1, latest), options=("--seed", number))
        if number % 4 == 0:
            server = studio.server("--seed", 100 + number, dies=None)
            said(server, "Resuming|Opening")
            time.sleep(random.random())
            server.kill()
            assert server.wait() == -signal.SIGKILL, server.log.read_text()
        if number == 5:
            studio.send(
                "rules_published", rules=rules(currencies__EUR__multiplier="0.8"), **APPROVAL
            )
    ends(studio.server("--rounds", 1))
    studio.check_the_books()

    bets = studio.entries("bet_placed")
    assert {each["verdict"] for each in bets} == {"accepted", "duplicate"}
    published = [json.loads(each["text"]) for each in bets]
    assert {90, 80} <= {each["amount"] for each in published if each["currency"] == "EUR"}
    query = "SELECT id FROM movements WHERE kind = 'rollback' AND amount > 0"
    cancelled = {debit for (debit,) in studio.book.db.execute(query)}
    assert cancelled
    assert not cancelled & {each["debit"] for each in published}
    assert {each["text"].encode() for each in bets} <= {event for event, _ in studio.outbox()}
    assert {state for _, state in studio.outbox()} == {"publishable", "cancelled"}
    assert {each.get("code") for each in studio.entries("round_closed")} == {None}


def test_a_malformed_bet_is_cancelled_for_good_and_no_funds_is_a_fold(studio, example):
    studio.killed("book:Book.roll_back", "after", 1)
    *_, (malformed, state) = studio.outbox()
    assert state == "cancelling"
    ends(studio.server("--rounds", 0, "--seed", 2))
    texts = [each.get("text") for each in run("export", "entries", *studio.site.source).lines]
    assert texts.count(malformed.decode()) == 1
    studio.check_the_books()

    studio.killed("cards:Cards.deal", "before", 1, options=("--seed", 2))
    ann = example.Account("acme", "ann", "USD")
    studio.book.debit("elsewhere", ann, studio.book.balance_and_debt(ann)[0])
    assert "ann: out by no_funds" in ends(studio.server("--rounds", 0, "--seed", 2))


def test_it_resumes_a_round_that_is_trimmed_whether_that_is_open_or_has_ended(studio):
    trimming = Trimming(studio.site)
    studio.killed("betting:Betting.hold_window", "after", 1)
    (view,) = studio.open_rounds()
    trimming.seal_and_trim()
    assert trimming.records("ledger") == []
    studio.killed("journal:Journal.end", "before", 1)
    assert studio.open_rounds() == []
    trimming.seal_and_trim()
    log = ends(studio.server("--rounds", 1))
    assert f"Round {view.round} has ended" in log
    trimming.seal()
    entries = run("export", "entries", "--ledger", trimming.location).lines
    assert [each["action"] for each in entries if each["kind"] == "revision"] == ["settlement"] * 2


def test_it_signs_only_the_cards_that_it_saw_whatever_a_stranger_publishes(studio, on_the_felt):
    studio.killed("betting:Betting.hold_window", "after", 1)
    (view,) = studio.open_rounds()
    studio.game.round = view.round
    ghost = {"operator": "ghost", "player": "eve", "currency": "USD", "debit": "none", "seat": 7}
    studio.send("bet_placed", bet="ante", amount=1000, **ghost)
    studio.send("betting_closed")
    studio.send("cards_dealt", **deal(7, on_the_felt(view.round, 9)))

    server = studio.server("--rounds", 0)
    seen = on_the_felt(view.round, 7)
    said(server, f"ALARM Correct or void .* the table sees {seen} at seat 7")
    assert studio.entries("round_closed") == []
    studio.send("cards_corrected", changes=[deal(7, seen)], **APPROVAL)
    log = ends(server)
    assert "the ante bet of 'eve' of 'ghost' was never debited" in log
    assert "eve: out by timeout" in log
    (close,) = studio.entries("round_closed")
    assert deal(7, seen) in json.loads(close["text"])["deals"]
    studio.check_the_books()


def test_after_a_mis_scan_is_corrected_it_looks_again_and_closes(studio, on_the_felt):
    studio.killed("journal:Journal.keep_cards", "after", 1, options=("--seed", 2))
    (view,) = studio.open_rounds()
    studio.game.round, (first, second, *_) = view.round, (each.seat for each in view.to_deal)
    with closing(sqlite3.connect(studio.journal)) as journal, journal:
        misread = on_the_felt(view.round, second).split()
        journal.execute("UPDATE cards SET cards = ?", [json.dumps(misread)])
    server = studio.server("--rounds", 0)
    said(server, "ALARM Correct or void .* twice")
    studio.send(
        "cards_corrected", changes=[deal(first, on_the_felt(view.round, first))], **APPROVAL
    )
    ends(server)
    assert [each["verdict"] for each in studio.entries("round_closed")] == ["accepted"]
    studio.check_the_books()


def test_a_refused_close_is_retried_and_a_journal_serves_one_server(studio):
    server = studio.server("--rounds", 1, dies=None, who="table-2")
    said(server, "ALARM .* refused: not_authorised")
    second = studio.server()
    assert (second.wait(60), second.log.read_text()) == (3, "The journal: database is locked\n")
    controls = studio.game.events[0]["controls"] | {"table_keys": {"T1": [key("table-2")]}}
    studio.send("controls_published", controls=controls, **APPROVAL)
    ends(server)
    closes = studio.entries("round_closed")
    assert closes[-1]["verdict"] == "accepted"
    assert len({each["id"] for each in closes}) == len(closes) > 1
    studio.check_the_books()
