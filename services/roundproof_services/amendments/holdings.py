"""What each player was holding when their round is voided, and what that takes from them."""

from collections import Counter
from typing import NamedTuple

from roundproof_engine.payouts import fixed_prize
from roundproof_engine.poker.hands import kind_of, strength
from roundproof_engine.poker.showdown import Showdown, bonus_line, progressive_lines
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_replay.rounds.record import read_round
from roundproof_replay.view.records import view_of
from roundproof_schemas.events import STREETS
from roundproof_schemas.rules import Hand, Rules
from roundproof_schemas.views import PlayerView

_SETS: dict[tuple[int, ...], Hand] = {
    (2,): "pair",
    (2, 2): "two_pair",
    (3,): "three_of_a_kind",
    (4,): "four_of_a_kind",
}


class Holding(NamedTuple):
    player: PlayerView
    cards: list[str]
    hand: Hand | None
    is_flopped: bool
    """Whether the hole cards and the flop already made a hand of this kind."""
    prizes: list[str]
    """The lines that their side bets had reached, such as `ak_suited` or `p1:royal_flush`."""


def holdings_in(store: Store, pit: str, round_id: str) -> list[Holding]:
    """Empty until a seat has its cards."""
    reader = PitReader(store, pit)
    view = view_of(read_round(store, reader.head, round_id))
    dealt = {each.seat or each.to: each.cards for each in view.cards}
    if view.rules is None or not any(isinstance(place, int) for place in dealt):
        return []
    rules, flop = reader.rule_set_at(view.rules).rules, dealt.get("flop", [])
    board = [card for street in STREETS for card in dealt.get(street, ())]
    holdings = []
    for player in view.players:
        if player.seat:
            cards = dealt.get(player.seat, [])
            # A card seen twice counts once, since a mis-scan is a common cause of a void.
            hand = _kind_of(cards + board) if cards and flop else None
            is_flopped = hand == _kind_of(cards + flop)
            prizes = [_bonus(rules, player, cards, dealt.get("dealer", []))]
            if hand and _has_bet(player, "progressive"):
                prizes.append(_progressive(rules, player, hand, board, is_flopped=is_flopped))
            holdings.append(Holding(player, cards, hand, is_flopped, list(filter(None, prizes))))
    return holdings


def _bonus(rules: Rules, player: PlayerView, cards: list[str], dealer: list[str]) -> str | None:
    is_live = _has_bet(player, "bonus") and (rules.bonus.survives_fold or not player.out)
    return bonus_line(rules, cards, dealer) if is_live and cards else None


def _progressive(
    rules: Rules, player: PlayerView, hand: Hand, board: list[str], *, is_flopped: bool
) -> str | None:
    on_flop = is_flopped and hand == "royal_flush"
    p1, p2, p3 = progressive_lines(rules, hand, _kind_of(board), on_flop=on_flop)
    if p1 and not player.out:
        return f"p1:{p1}"
    lines = Showdown("win", "win", None, p1, p2, p3)
    return fixed_prize(rules.progressive, lines, folded=bool(player.out))[1]


def _has_bet(player: PlayerView, bet: str) -> bool:
    return any(each.bet == bet for each in player.bets)


def _kind_of(cards: list[str]) -> Hand:
    """Fewer than five cards can make only sets of a rank."""
    different = list(set(cards))
    if len(different) >= 5:
        return kind_of(strength(different))
    sets = sorted(count for count in Counter(card[0] for card in different).values() if count > 1)
    return _SETS.get(tuple(sets), "high_card")
