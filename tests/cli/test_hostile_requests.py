"""Requests that were made to mislead their approver, and strangers who get in an officer's way."""

import json

import pytest

from roundproof_ledger.store.pit_reader import PitReader
from tests.cli.test_requests import ADJUST, Office
from tests.ledger.test_memory import entries_read_by
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import Controlled, controls, key_file, officers, reviewed, sign
from tests.support.forgery import exported
from tests.support.play import APPROVAL, rules


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path, reviewed())


def offer(office, *events):
    office.request.write_text("".join(json.dumps(each) + "\n" for each in events))


def adjustment(office, **fields):
    whose = {"round": "r3", "operator": "acme", "player": "ann", "currency": "USD", "amount": 7}
    return office.game.draft("player_adjusted", by=["kim"], **whose | APPROVAL | fields)


def test_nothing_is_signed_under_controls_that_are_yet_to_come(office):
    """Its holder could keep the second event, and send it after the next real change."""
    new = office.game.draft("controls_published", controls=controls(), by=["kim"], **APPROVAL)
    offer(office, new, adjustment(office, id="later", under=2))
    assert "a request of their own" in office.approve(status=2).err


def test_two_attempts_in_one_file_are_not_reported_as_paid(office):
    first = adjustment(office, id="case:c")
    offer(office, first, sign(first | {"at": "2026-03-02T00:00:00Z"}, "kim"))
    ran = office.approve(status=2)
    assert "two requests with the id case:c" in ran.err
    assert "accepted" not in ran.out


def test_a_new_key_with_an_officers_name_does_not_pass_for_that_officer(office):
    theirs = controls(officers=officers("kim#thief", "lee", "ana"))
    offer(
        office,
        office.game.draft("controls_published", controls=theirs, by=["kim#thief"], **APPROVAL),
    )
    assert "Signed so far by kim (with a key that is new in these" in office.approve().out


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"I saw the video myself": None}, '["I saw the video myself"]'),
        ({"reason": "Seen" + " " * 60 + "amount   1"}, '"Seen<60 spaces>amount<3 spaces>1"'),
        ({"player": "ann "}, '"ann "'),
        ({"player": "ann\u3164"}, "ann\\u3164"),
        ({"reason": "Seen\U000e0100"}, "Seen\\U000e0100"),
        ({"player": "-"}, '"-"'),
    ],
)
def test_nothing_that_is_signed_stays_unseen(fields, shown, office):
    offer(office, adjustment(office, **fields))
    assert shown in office.approve().out


def test_a_null_is_shown_only_where_the_parser_drops_it(office):
    for extra, is_shown in ({}, False), ({"progressive__note": None}, True):
        fields = APPROVAL | {"id": str(is_shown), "rules": rules(seats=5, **extra)}
        offer(office, office.game.draft("rules_published", by=["kim"], **fields))
        shown = office.approve().out
        assert ("set to null" in shown) == ("rules.progressive.note" in shown) == is_shown


def test_a_close_that_was_sent_before_is_not_previewed_as_accepted(office):
    offer(office, office.game.draft("round_closed", by=["kim"]))
    office.approve(status=None)
    assert "would be a duplicate" in office.approve(status=None).out


def test_the_release_of_a_refund_says_that_the_bet_may_be_made_up(office):
    debit = office.game.events[-1]["debit"]
    shown = office.do("holds", "release", office.hold("r4")).out
    assert f"Ask acme whether its debit {debit} took" in shown
    assert "refund" not in office.do("holds", "release", office.hold("r3")).out


def test_a_stranger_cannot_make_a_paid_case_look_as_if_it_needed_a_new_one(office):
    game = office.game
    game.send("betting_closed", id="case:c", round="elsewhere")
    game.adjust(700, id="case:c", round="r3", reason="Seen")
    settled(office.folder, game.events[-2:])
    before = exported(office.ledger)
    assert "nothing more is paid" in office.do(*ADJUST, "--case=c").out
    assert exported(office.ledger) == before


def test_only_first_controls_make_a_ledger_file(office):
    office.ask("controls", "publish", office.file("c", controls()))
    office.source = "--ledger", office.folder / "mistyped"
    assert "no ledger file" in office.approve(status=2).err
    assert not office.source[1].exists()


def test_a_private_key_reaches_neither_an_error_nor_the_ledger(office):
    file = key_file(office.folder, "ana")
    secret, before = file.read_text().strip(), exported(office.ledger)
    for ran in (
        office.do("void", "--rounds", file, "--case=c", status=2),
        office.do(*ADJUST, "--case", secret, status=2),
        office.do(*ADJUST, "--case=c", "--approved-by", secret, status=2),
        run("approve", secret, *office.keys("lee"), *office.source, status=2),
    ):
        assert secret[-40:-30] not in ran.out + ran.err
    assert exported(office.ledger) == before


def test_a_request_for_many_things_reads_a_few_entries_for_each(tmp_path):
    game, rounds = Controlled(hold_from={}), [f"o{number}" for number in range(80)]
    for _ in rounds:
        game.ante()
    for each in rounds:
        game.open(each)
    office = Office(tmp_path, game)
    holds = [each["hold"] for each in run("holds", "list", *office.source, "--json").lines]
    assert entries_read_by(lambda: office.do("holds", "forfeit", *holds)) < 30 * len(holds)
    with pytest.MonkeyPatch.context() as patch:
        reads, events = [], PitReader.events
        patch.setattr(PitReader, "events", lambda *given: reads.append(1) or events(*given))
        office.do("void", *rounds, "--case=c")
    assert len(reads) < 3 * len(rounds)
