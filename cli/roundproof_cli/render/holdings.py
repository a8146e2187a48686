"""What a void takes out of the players' hands."""

from collections.abc import Iterator

from roundproof_cli.render.terminal import columns
from roundproof_services.amendments.holdings import Holding

_OUT = {"fold": "folded", "timeout": "timed out", "no_funds": "out of funds", None: ""}


def holding_lines(holdings: list[Holding]) -> Iterator[str]:
    rows = [
        [_name(each), " ".join(each.cards), _hand(each), _bets(each), _OUT[each.player.out]]
        for each in holdings
    ]
    yield from columns([["player", "was holding", "", "bets", ""], *rows] if rows else [], indent=2)
    for each in (each for each in holdings if each.prizes):
        sides = " and a ".join(
            bet.bet for bet in each.player.bets if bet.bet in ("bonus", "progressive")
        )
        yield (
            f"  WARNING: {_name(each)} had {_hand(each) or ' '.join(each.cards)} with a {sides} "
            f"bet, which reaches {' and '.join(each.prizes)}. A void pays no prize."
        )


def _name(holding: Holding) -> str:
    return f"{holding.player.operator}/{holding.player.player}"


def _hand(holding: Holding) -> str:
    hand = holding.hand
    return f"{hand.replace('_', ' ')}{' on the flop' * holding.is_flopped}" if hand else ""


def _bets(holding: Holding) -> str:
    return ", ".join(each.bet for each in holding.player.bets)
