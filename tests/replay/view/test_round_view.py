"""A round's view says what the engine would take, and adds up to what wallets were told."""

import json
from collections import Counter
from copy import deepcopy

import jsonschema
import pytest

import roundproof
from roundproof import LivePit, models
from tests.support.chaos import disorderly
from tests.support.commands import run
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import ORIGIN, reviewed
from tests.support.play import Game, deal
from tests.support.real_parts import ROOT


class Watched:
    """A game, with a `LivePit` on the ledger that it is settled into."""

    def __init__(self, folder, game):
        self.game, self.ledger, self._settled = game, folder / "live.ledger", 0
        self.settle()
        self.pit = LivePit("main", self.ledger)

    def settle(self):
        roundproof.settle(self.game.events[self._settled :], self.ledger)
        self._settled = len(self.game.events)

    def round(self, round=None):
        self.settle()
        return self.pit.round(round or self.game.round)


def choices(player):
    return [(each.bet, each.min, each.max, each.otherwise) for each in player.choices]


def test_a_round_from_its_opening_to_its_correction(tmp_path):
    game = Game(no_funds_at_river="fold")
    live = Watched(tmp_path, game)
    assert live.round() is None
    game.open()
    for seat, player in enumerate(("ann", "bo", "cy", "di"), 1):
        game.ante(player, seat, currency="EUR")
    view = live.round()
    assert (view.window, view.stakes["EUR"].progressive, view.can_close) == ("betting", 90, False)
    assert choices(view.players[0]) == [("bonus", 90, 9000, None), ("progressive", 90, 90, None)]
    game.close_betting()
    game.deal(1, "Ah Ad")
    view = live.round()
    assert [choices(each) for each in view.players[:2]] == [[("flop", 2000, 2000, "fold")], []]
    assert [each.seat or each.to for each in view.to_deal] == [
        2,
        3,
        4,
        "flop",
        "turn",
        "river",
        "dealer",
    ]
    for seat, cards in (2, "3h 5s"), (3, "3s 5h"), (4, "Qh Qd"):
        game.deal(seat, cards)
    game.decide("flop", "fold", "bo")
    for player in "ann", "di":
        game.bet("flop", 2000, player, currency="EUR")
    game.deal("flop", "2c 7d Ah")
    view = live.round()
    assert (view.window, view.seen_twice, view.players[0].hand) == ("turn", ["Ah"], None)
    game.correct({"flop": "2c 7d 9h"})
    game.deal("turn", "Js")
    game.decide("river", "no_funds", "di")
    game.bet("bonus", 500, "eve")
    game.deal("river", "4c")
    game.deal("dealer", "Kc 3d")
    view = live.round()
    assert (view.window, view.can_close) == (None, True)
    assert [each.out for each in view.players] == [None, "fold", "timeout", "no_funds", None]
    game.close()
    ann, bo, *_, eve = (view := live.round()).players
    assert (ann.hand.kind, ann.hand.best_five) == ("pair", ["Ah", "Ad", "Js", "9h", "7d"])
    assert [each.why for each in ann.results + bo.results] == [
        "ante_pushes",
        "street_wins",
        "folded",
    ]
    assert (view.dealer_hand.kind, ann.totals["EUR"].net) == ("high_card", 2000)
    assert (eve.seat, eve.refused[0].code, eve.totals["USD"].net) == (None, "no_ante", 0)
    game.correct({"dealer": "9c 9d"})
    game.adjust(25)
    ann = live.round().players[0]
    assert [each.why for each in ann.results] == ["dealer_wins"] * 2
    assert [each.kind for each in ann.instructions] == ["settlement", "resettlement", "adjustment"]
    assert {code: each.net for code, each in ann.totals.items()} == {"EUR": -3000, "USD": 25}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("night", [disorderly, under_changing_controls])
def test_at_every_step_the_view_offers_exactly_what_the_engine_takes(night, seed, tmp_path):
    played, results = night(seed)
    game = Game(publish=False)
    live = Watched(tmp_path, game)
    for event in played.events:
        game.again(event)
        if "round" not in event or len(game.events) % 3:
            continue
        game.round, view = event["round"], live.round(event["round"])
        for player in (each for each in view.players if each.seat):
            offered = {each.bet: each.max for each in player.choices}
            for bet, usual in {
                "bonus": 100,
                "progressive": 100,
                "flop": 2000,
                "turn": 1000,
            }.items():
                said = would_say(game, "bet_placed", **bet_of(player, bet, offered.get(bet, usual)))
                assert (said == "accepted") == (bet in offered), said
        if (said := would_say(game, "round_closed")) != "not_authorised":
            assert (said == "accepted") == view.can_close, said
        if view.to_deal and view.window != "betting":
            place = view.to_deal[0].seat or view.to_deal[0].to
            cards = (
                "2c 3c 4c" if place == "flop" else "2c" if place in ("turn", "river") else "2c 3c"
            )
            assert would_say(game, "cards_dealt", **deal(place, cards)) == "accepted"
    paid, seen = Counter(), Counter()
    for each in (each for result in results for each in result.paid):
        paid[each["round"], each["player"]] += each["amount"]
    for round_id in {round_id for round_id, _ in paid}:
        for player in live.round(round_id).players:
            seen[round_id, player.player] = player.totals["USD"].paid
    assert seen == paid


def bet_of(player, bet, amount):
    who = {"operator": player.operator, "player": player.player, "currency": player.currency}
    return who | {"bet": bet, "amount": amount, "debit": "new"}


def would_say(game, type, **fields):
    trial = Game(publish=False)
    trial.pits, trial.round = game.pits, game.round
    place = "main", game.round
    wallet_seqs, jackpot = dict(game.pits["main"].wallet_seqs), game.pits["main"].jackpot
    shared = {id(each): each for each in (getattr(game.rounds[place], "rule_set", None),)}
    trial.rounds = {place: deepcopy(game.rounds[place], shared)}
    said = trial.send(type, id="trial", **fields).said
    game.pits["main"].wallet_seqs, game.pits["main"].jackpot = wallet_seqs, jackpot
    return said


def test_held_money_is_in_the_totals(tmp_path):
    live = Watched(tmp_path, reviewed())
    totals = [live.round(f"r{n}").players[0].totals["USD"] for n in (1, 2, 3, 4)]
    assert [(each.net, each.withheld, each.forfeited) for each in totals] == [
        (103_002, 0, 0),
        (0, 0, 103_002),
        (0, 103_002, 0),
        (-200_000, 200_000, 0),
    ]
    assert live.pit.view().origin == ORIGIN


@pytest.mark.parametrize("currency", ["USD", "EUR", "JPY"])
@pytest.mark.parametrize(
    ("line", "hole", "board"),
    [
        ("p1:royal_flush_on_flop", "Ah Kh", "Qh Jh Th 2c 3s"),
        ("p1:royal_flush", "Ah Kh", "Qh Jh 2c Th 3s"),
        ("p1:full_house", "Ah Ad", "As 2d 2h 7c 9s"),
        ("p3:four_of_a_kind", "3h 4s", "9c 9d 9h 9s Ac"),
    ],
)
def test_the_ticker_gives_each_prize_as_it_is_then_paid(line, hole, board, currency, tmp_path):
    shares = {"full_house": 1, "royal_flush": 1000, "royal_flush_on_flop": 10_000}
    game = Game(progressive__p1_bp=shares)
    game.adjust_jackpot(meter=12_345)
    view = Watched(tmp_path, game).pit.view()
    stake = view.stakes_at("T1")[currency].progressive
    game.open()
    game.ante(currency=currency)
    game.bet("progressive", stake, currency=currency)
    game.close_betting()
    game.deal(1, hole)
    game.bet("flop", 2000, currency=currency)
    game.deal_board(board)
    game.deal("dealer", "5c 6d")
    won = game.close().line("progressive")
    assert (won["prize"], won["returned"] - stake) == (line, view.ticker[currency].prizes[line])


def test_after_new_rates_an_open_round_keeps_its_own_stakes(tmp_path):
    high = {"ante_min": 5000, "ante_max": 9000, "bonus_min": 100, "bonus_max": 100}
    game = Game()
    game.open()
    game.publish(currencies__EUR={"decimals": 2, "multiplier": "0.925"}, table_limits={"H": high})
    live = Watched(tmp_path, game)
    view = live.pit.view()
    assert (view.open_rounds, live.pit.open_rounds()) == (["r1"], [live.round()])
    assert (live.round().stakes["EUR"].progressive, view.stakes["EUR"].progressive) == (90, 93)
    assert (view.stakes_at("H")["EUR"].ante_min, view.ticker["EUR"].meter) == (4625, 925_000)
    assert (live.pit.wait(view.as_of - 1, 0), live.pit.wait(view.as_of, 0.05)) == (True, False)


def test_a_pit_with_no_entries_is_empty_and_a_wrong_source_is_named(tmp_path):
    view = LivePit("other", Watched(tmp_path, Game()).ledger).view()
    assert (view.as_of, view.rules, view.ticker, view.open_rounds) == (0, None, {}, [])
    for pit, ledger in ("main", tmp_path / "none"), ("no pit", tmp_path / "live.ledger"):
        with pytest.raises(roundproof.BadInput):
            LivePit(pit, ledger)


def test_a_replay_and_one_player_s_evidence_give_the_view_that_the_schema_describes(signed):
    view = run("replay", "r1", *signed.source, "--json").json["view"]
    jsonschema.validate(
        view, json.loads((ROOT / "schemas/json/round-view.schema.json").read_text())
    )
    assert models.RoundView.model_validate(view) == LivePit("main", signed.ledger).round("r1")
    assert [each["why"] for each in view["players"][0]["results"]] == [
        "ante_wins",
        "p1",
        "street_wins",
    ]
    one = signed.verify(signed.evidence("--operator=acme", "--player=ann"), "--json").json["view"]
    assert one["players"] == view["players"][:1]
