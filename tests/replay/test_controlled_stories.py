"""What a replay says of signatures and holds."""

import json
import re
from typing import get_args

import pytest

from roundproof_replay.wording import phrases
from roundproof_schemas.verdicts import Code
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import Controlled, key, officers
from tests.support.forgery import as_export, exported, resealed
from tests.support.held import SETTINGS, held_refund, held_win, two_held_wins
from tests.support.play import Game, deal, rules
from tests.support.signed import HOSTILE, Signed


@pytest.fixture
def replay(tmp_path):
    def replay(game, *options, round="r1"):
        (tmp_path / "night.ledger").unlink(missing_ok=True)
        return run("replay", round, "--ledger", settled(tmp_path, game.events), *options)

    return replay


def last_line_of_the_timeline(out):
    (timeline,) = (part for part in out.split("\n\n") if part.startswith("  entry  at"))
    return timeline.splitlines()[-1]


def dealt(**settings):
    """An open round that has all of its cards."""
    game = Controlled(**settings)
    game.open()
    game.close_betting()
    game.deal_board()
    return game


def test_every_refusal_has_words():
    assert {f"code.{code}" for code in get_args(Code)} <= phrases("en").keys()


@pytest.mark.parametrize(
    ("by", "authority", "signers", "words"),
    [
        (["table-1"], "table", [], "The table signed the cards that the close states"),
        (["kim", "ana", "eve"], "officers", ["kim", "ana"], "These officers did: kim, ana."),
        (["kim", "table-2"], "nobody", ["kim"], "nor two officers signed the cards, only kim."),
        (["table-1#stolen"], "nobody", [], "Neither the table nor any officer signed"),
        ([], "nobody", [], "Neither the table nor any officer signed"),
    ],
)
def test_who_signed_the_cards(by, authority, signers, words, replay):
    game = dealt(table_keys={"T1": [key("table-1")], "T2": [key("table-2")]})
    game.send("round_closed", by=by)
    line = last_line_of_the_timeline(replay(game).out)
    assert words in line
    assert (key("table-1")[:16] in line) == (authority == "table")
    (close,) = replay(game, "--json").json["signatures"]
    assert (close["authority"], close["officers"]) == (authority, [*map(key, signers)])
    assert close["table_key"] == (key("table-1") if authority == "table" else None)


@pytest.mark.parametrize("fields", [{"deals": None}, {"origin": "casino.example/test"}])
def test_an_accepted_close_may_carry_signatures_that_vouch_for_no_cards(fields, replay):
    game = dealt()
    assert game.send("round_closed", by=["kim", "lee"], **fields).said == "accepted"
    assert "Neither the table nor any officer signed" in replay(game).out


def test_a_close_on_other_cards_says_where_they_differ(replay):
    game = dealt(**SETTINGS)
    game.send(
        "round_closed", deals=[deal("flop", "9h 7d 2c"), deal("turn", "Qs"), deal(2, "As Ks")]
    )
    assert (
        "cards. For the turn it has Qs, and the round has Js. "
        "For the river it has no cards, and the round has 4c. "
        "For seat 2 it has As Ks, and the round has no cards."
    ) in replay(game).out


def test_without_controls_the_names_were_only_typed(replay):
    game = Game()
    game.play()
    game.void()
    assert "so the names were only typed. Requested by kim" in replay(game).out
    said = [each["authority"] for each in replay(game, "--json").json["signatures"]]
    assert said == ["nobody", "typed_names"]


@pytest.mark.parametrize(
    ("fields", "signers"),
    [
        ({"by": []}, []),
        ({"by": ["kim#forged", "lee#forged"]}, []),
        ({"by": ["kim", "ana"]}, ["kim", "ana"]),
        ({"under": 0}, []),
        ({"origin": "casino.example/test"}, []),
    ],
)
def test_an_unauthorised_event_never_reads_as_approved(fields, signers, replay):
    game, _ = held_win()
    assert game.adjust(50_000_000, **fields).said == "not_authorised"
    out = replay(game).out
    assert "with no effect, says: “acme/ann is adjusted" in last_line_of_the_timeline(out)
    assert ("signed only by kim, ana." if signers else "no signature that counts") in out
    assert not any(words in out for words in ("approved by", "Signed by"))
    said = replay(game, "--json").json["signatures"][-1]
    assert (said["authority"], said["officers"]) == ("nobody", [*map(key, signers)])


def test_signatures_count_under_the_controls_of_their_own_entry(replay):
    game, _ = held_win()
    game.adjust(100, by=["kim", "lee", "ana", "flo"])
    assert game.control(officers=officers("kim", "lee", "flo")).said == "accepted"
    game.adjust(200, by=["kim", "lee", "ana", "flo"])
    first, second = replay(game, "--json").json["signatures"][1:]
    assert (first["officers"][2:], second["officers"][2:]) == ([key("ana")], [key("flo")])
    assert first["controls"] < second["controls"]


def test_the_signatures_on_a_repeat_are_not_shown(replay):
    game, _ = held_win()
    game.adjust(100)
    fields = {name: value for name, value in game.events[-1].items() if name != "signatures"}
    assert game.send(by=["ana"], **fields).said == "duplicate"
    assert last_line_of_the_timeline(replay(game).out).endswith("with no effect.")
    assert len(replay(game, "--json").json["signatures"]) == 2


def test_a_hold_is_followed_through_a_correction_a_forfeit_and_a_void(replay):
    game, _ = held_win()
    (corrected,) = game.correct({1: "Kh Kd"}).paid
    game.resolve(corrected, "forfeit")
    game.correct({1: "Ah Ad"})
    (hold,) = replay(game, "--json").json["holds"]
    assert [hold[name] for name in ("status", "held", "forfeited")] == ["forfeited", 0, 17_000]
    game.void()
    out = replay(game).out
    for words in (
        "returned USD 205.00, less USD 170.00 withheld. Wallet instruction 1 for acme adds USD 35.",
        "returned USD 105.00, less USD 70.00 withheld and USD 35.00 paid before.",
        "Revision 2 returns USD 105.00, so USD 70.00 is now withheld.",
        "Forfeited: USD 70.00. Signed by the officers: kim, lee.",
        "Revision 3 returns USD 205.00. The forfeit stands, and now comes to USD 170.00.",
        "Revision 4 returns USD 35.00. The forfeit stands, and now comes to USD 0.00.",
    ):
        assert words in out


def test_a_void_takes_back_what_a_release_paid(replay):
    game, won = held_win()
    game.resolve(won)
    game.void()
    out = replay(game).out
    assert "USD 205.00 returned before. Wallet instruction 3 for acme takes back USD 170.00" in out


@pytest.mark.parametrize(
    ("options", "amount"),
    [
        ({}, "USD 2,000.00"),
        ({"currency": "XXX"}, "200,000 minor units of XXX"),
        ({"publish": False}, "200,000 minor units of USD"),
    ],
)
def test_a_held_refund_in_a_round_that_was_never_opened(options, amount, replay):
    game, _ = held_refund(**options)
    out = replay(game).out
    assert f"{amount} of a refund is withheld. It has not been paid" in out
    assert "is refunded" not in out


def test_a_refused_release_shows_nothing_of_anothers_hold(replay):
    game, refund = held_refund("XXX")
    assert game.resolve(refund, player="bo").said == "not_held"
    assert "XXX" not in last_line_of_the_timeline(replay(game).out)


def test_an_unsigned_release_that_was_recorded_as_accepted_is_not_told(tmp_path):
    game, won = held_win()
    game.resolve(won, by=["kim"])
    lines = exported(settled(tmp_path, game.events))
    lines = resealed(lines, b'"refused","code":"not_authorised"', b'"accepted","code":null')
    source = "--ledger", as_export(tmp_path, lines)
    out = run("replay", "r1", *source, status=1).out
    assert ("Verdict: mismatch" in out, "released" in out) == (True, False)
    assert run("replay", "r1", *source, "--json", status=1).json["signatures"] == []


def test_a_players_evidence_shows_their_hold_and_no_other(tmp_path):
    game, hers, his = two_held_wins()
    signed, page = Signed(tmp_path, game.events), tmp_path / "page.html"
    file = signed.evidence("--operator", "acme", "--player", "ann")
    out = signed.verify(file, "--html", page).out
    assert "adds USD 170.00. Signed by the officers: lee, ana." in out
    assert "Evidence cannot rule out a later release" in out
    answer = signed.verify(file, "--json")
    assert [(h["hold"], h["released"]) for h in answer.json["holds"]] == [(hers["id"], 17_000)]
    for text in file.read_text(), out, answer.out, page.read_text().partition("</style>")[2]:
        assert not any(each in text for each in ("secret", "bolt", his["id"], "Forfeited"))


@pytest.mark.parametrize("seed", range(4))
def test_in_disorderly_play_the_holds_account_for_all_that_is_due_and_unpaid(seed, tmp_path):
    game, _ = under_changing_controls(seed)
    ledger, unpaid_in_all = settled(tmp_path, game.events), 0
    for round in sorted({each["round"] for each in game.events if "round" in each}):
        assert "Verdict: verified" in run("replay", round, "--ledger", ledger).out
        told = run("replay", round, "--ledger", ledger, "--json").json
        due = {
            i["player"] if i["revision"] else i["id"]: i["returned"] for i in told["instructions"]
        }
        unpaid = sum(due.values()) - sum(each["amount"] for each in told["instructions"])
        assert sum(each["held"] + each["forfeited"] for each in told["holds"]) == unpaid
        unpaid_in_all += unpaid
    assert unpaid_in_all


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_each_players_evidence_tells_their_holds_as_the_whole_round_does(seed, tmp_path):
    game, _ = under_changing_controls(seed)
    signed = Signed(tmp_path, game.events)
    for round, player in {(e["round"], e["player"]) for e in game.events if "player" in e}:
        whole = run("replay", round, *signed.source, "--json").json["holds"]
        file = signed.evidence("--operator", "acme", "--player", player, round=round)
        theirs = signed.verify(file, "--json").json["holds"]
        assert theirs == [hold for hold in whole if hold["player"] == player]
        assert set(re.findall(r"acme/(\w+)", signed.verify(file).out)) == {player}


def test_a_what_if_does_not_call_withheld_money_paid(replay, tmp_path):
    game, won = held_win()
    other = tmp_path / "other.json"
    other.write_text(json.dumps(rules(bonus__pays={"aa": 20})))
    text = " ".join(replay(game, "--rules", other).out.split())
    assert "Player Bet Returned What-if" in text
    assert "total USD 205.00 USD 155.00 USD -50.00 acme/ann of which withheld USD 170.00" in text
    text = run("audit", "--ledger", tmp_path / "night.ledger", "--rules", other).out
    assert "USD -50.00 USD 170.00" in " ".join(text.split())
    assert "no wallet has received it" in text
    game.resolve(won)
    (row,) = replay(game, "--rules", other, "--json").json["what_if"]["players"]
    assert (row["paid"], row["withheld"], row["difference"]) == (20_500, 0, -5000)


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("en", ["USD 170.00 of a win is forfeited", "Not approved", "The table signed"]),
        ("zh", ["赢款中的 USD 170.00 已被没收", "未获批准", "已由牌桌以密钥 table-1+"]),
    ],
)
def test_the_page_in_both_languages(lang, words, replay, page, tmp_path):
    game, won = held_win()
    game.resolve(won, "forfeit", reason=HOSTILE)
    game.void(by=[], requested_by=HOSTILE)
    replay(game, "--html", tmp_path / "page.html", "--lang", lang)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "page.html").as_uri())
    assert all(each in page.inner_text("main") for each in words)
    assert (HOSTILE in page.inner_text(".holds"), page.locator("script").count()) == (True, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
