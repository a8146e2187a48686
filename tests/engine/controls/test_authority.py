"""Who must sign, and the refusals that controls add."""

import pytest

from tests.support.controls import ORIGIN, Controlled, key, officers, sign
from tests.support.play import APPROVAL, deal

TABLE_KEYS = {"T1": [key("table-1"), key("table-1#spare")], "T2": [key("table-2")]}


def ready_to_close(**settings):
    game = Controlled(**settings)
    game.open()
    game.ante()
    game.close_betting()
    game.deal(1, "Ah Ad")
    return game


@pytest.mark.parametrize(
    "fields",
    [
        {"by": []},
        {"by": ["kim"]},
        {"by": ["kim", "kim"]},
        {"by": ["kim", "ana"]},
        {"by": ["kim", "lee#stolen"]},
        {"by": ["kim", "flo"], "approved_by": "flo"},
        {"by": ["kim", "lee"], "approved_by": "Lee"},
        {"under": 0},
        {"under": 2},
        {"origin": "casino.example/staging"},
    ],
)
def test_an_approval_needs_both_of_the_officers_whom_it_names(fields):
    game = ready_to_close(officers=officers("kim", "lee", "ana") + officers("flo", may=[]))
    assert game.adjust(500, id="x", **fields).said == "not_authorised"
    assert game.adjust(500, id="x", by=["stranger", "lee", "kim"]).paid[0]["amount"] == 500


def test_a_duplicate_is_found_before_the_signatures_and_a_conflict_after_them():
    game = ready_to_close()
    game.adjust(500, id="x")
    assert game.again(sign(game.events[-1], "stranger")).said == "duplicate"
    assert game.adjust(501, id="x", by=["stranger"]).said == "not_authorised"
    assert game.adjust(501, id="x").said == "id_conflict"
    assert game.adjust(501, approved_by="kim").said == "needs_second_person"


def test_new_controls_need_two_of_their_own_officers_and_cancel_waiting_requests():
    game, new = ready_to_close(), officers("kim", "bo") + officers("cy", may=["round_voided"])
    waiting = game.draft("round_voided", **APPROVAL)
    for by in ["kim", "lee"], ["kim", "bo"], ["kim", "lee", "cy"]:
        assert game.control(by, officers=new).said == "not_authorised"
    assert game.control(["kim", "lee", "bo"], officers=new).said == "accepted"
    assert game.again(waiting).said == game.void().said == "not_authorised"
    assert game.void(approved_by="cy").said == "accepted"


def test_controls_need_no_rules_and_everything_else_does():
    game = Controlled(publish=False, hold_from={})
    assert game.control(hold_from={}).said == "accepted"
    refused = game.ante()
    assert (refused.said, game.resolve(refused.paid[0]).said) == ("no_rules", "no_rules")
    game.publish()
    assert game.resolve(refused.paid[0]).paid[0]["amount"] == 1000


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"by": ["table-1#spare"]}, "accepted"),
        ({"by": ["kim", "ana"]}, "accepted"),
        ({"deals": [deal(1, "ad a♥")]}, "accepted"),
        ({"by": []}, "not_authorised"),
        ({"by": ["table-2"]}, "not_authorised"),
        ({"by": ["kim", "table-2"]}, "not_authorised"),
        ({"deals": None}, "not_authorised"),
        ({"origin": "elsewhere"}, "not_authorised"),
        ({"origin": "elsewhere", "by": ["kim", "lee"]}, "not_authorised"),
        ({"deals": []}, "cards_differ"),
        ({"deals": [deal(2, "Ah Ad")]}, "cards_differ"),
        ({"deals": [deal(1, "Ah Ad"), deal("dealer", "2c 3c")]}, "cards_differ"),
        ({"round": "never", "by": []}, "unknown_round"),
    ],
)
def test_a_close_is_signed_by_its_table_or_two_officers(fields, said):
    game = ready_to_close(table_keys=TABLE_KEYS)
    game.decide("flop", "fold")
    assert game.send("round_closed", **fields).said == said


def test_deals_are_compared_even_where_no_signature_is_needed():
    game = ready_to_close()
    wrong = {"by": ["anyone"], "origin": "anywhere", "deals": []}
    assert game.send("round_closed", **wrong).said == "cards_missing"
    game.decide("flop", "fold")
    game.deal("dealer", "Ah 2c")
    assert game.send("round_closed", **wrong).said == "cards_differ"
    assert game.close().said == "duplicate_card"


def test_the_controls_in_force_judge_a_round_that_opened_before_them():
    game = ready_to_close(table_keys=TABLE_KEYS)
    game.decide("flop", "fold")
    game.control(table_keys={"T1": [key("table-1#new")]})
    assert game.close().said == "not_authorised"
    assert game.send("round_closed", by=["table-1#new"], origin=ORIGIN).said == "accepted"


def test_each_new_refusal_takes_its_place_in_the_order():
    game = Controlled()
    game.open()
    game.ante()
    game.control(tables=[], operators=["bolt"], progressive_open=False)
    assert [game.open("r2").said, game.open("r1").said] == ["unknown_table", "round_exists"]
    assert game.ante("bo", seat=99).said == "unknown_operator"
    assert game.ante().said == "already_placed"
    assert game.bet("progressive", 100, "bo").said == "no_ante"
    assert game.bet("progressive", 7, currency="XXX").said == "not_allowed"
    assert game.bet("bonus", 500).said == game.adjust(5).said == "accepted"
    assert game.adjust(5, "bo", currency="XXX").said == "unknown_operator"
    game.close_betting()
    assert game.ante("bo").said == game.bet("progressive", 100).said == "too_late"
