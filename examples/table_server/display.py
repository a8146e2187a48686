"""What the table shows. Every figure is the view's."""

import sys
from decimal import Decimal

from roundproof.models import PitView, RoundView


def tell(text: str) -> None:
    print(text, flush=True)


def alarm(text: str) -> None:
    print(f"ALARM {text}", file=sys.stderr, flush=True)


def show_ticker(pit: PitView) -> None:
    meters = (_money(code, each.meter, each.decimals) for code, each in pit.ticker.items())
    tell(f"Jackpot: {', '.join(meters)}")


def show_results(view: RoundView) -> None:
    dealer = f": the dealer has {view.dealer_hand.kind}" if view.dealer_hand else ""
    tell(f"Round {view.round} is {view.status}{dealer}")
    for player in view.players:
        facts = [f"out by {player.out}"] if player.out else []
        if player.hand and not player.out:
            facts.append(f"{player.hand.kind} ({' '.join(player.hand.best_five)})")
        facts += [f"{line.bet} {line.outcome}" for line in player.results]
        for code, totals in player.totals.items():
            decimals = view.stakes[code].decimals if code in view.stakes else 0
            facts.append(f"net {_money(code, totals.net, decimals)}")
            if totals.withheld:
                facts.append(f"{_money(code, totals.withheld, decimals)} waits for review")
        tell(f"  {player.player}: {', '.join(facts)}")


def _money(currency: str, amount: int, decimals: int) -> str:
    return f"{currency} {Decimal(amount).scaleb(-decimals):,f}"
