"""The commands that put a round right: void, correct and adjust."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from roundproof_cli import options
from roundproof_cli.approval import approval, carry_out, routed
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.amendments import Route
from roundproof_services.amendments.rounds import rounds_to_void, trying_on_rounds

commands = Typer()

APPROVED = "--case C-17 --reason 'Seen on video' --requested-by kim --approved-by lee"
Cards = Annotated[str | None, Option(metavar="CARDS", help="Such as 'Ah Kd'.")]


@commands.command(epilog=f"Example: roundproof void r42 --ledger night.ledger {APPROVED}")
def void(
    case: options.Case,
    reason: options.Reason,
    round_ids: Annotated[list[str] | None, Argument(metavar="[ROUND]...")] = None,
    rounds: Annotated[
        Path | None,
        Option(metavar="FILE", help="A list as `find` or `watch` prints it; - is standard input."),
    ] = None,
    requested_by: options.RequestedBy = None,
    approved_by: options.ApprovedBy = None,
    key: options.SigningKeys = None,
    out: options.RequestOut = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    pit: options.WhichPit = None,
    yes: options.Yes = False,
) -> None:
    """Void rounds: every player ends with exactly their stakes, so winnings are taken back."""
    listed = rounds_to_void(round_ids or [], rounds, pit)
    with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
        fields = {"type": "round_voided"} | approval(route, reason, requested_by, approved_by)
        _amend(route, listed, fields, case, yes, out)


@commands.command(
    epilog=f"Example: roundproof correct r42 --seat '3=Ah Kd' --ledger night.ledger {APPROVED}"
)
def correct(
    round_id: options.RoundId,
    case: options.Case,
    reason: options.Reason,
    seat: Annotated[list[str] | None, Option(metavar="N=CARDS", help="May repeat.")] = None,
    dealer: Cards = None,
    flop: Cards = None,
    turn: Cards = None,
    river: Cards = None,
    requested_by: options.RequestedBy = None,
    approved_by: options.ApprovedBy = None,
    key: options.SigningKeys = None,
    out: options.RequestOut = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    pit: options.WhichPit = None,
    yes: options.Yes = False,
) -> None:
    """Replace cards that were read wrongly. The choices stand, and the difference is paid."""
    places = {"dealer": dealer, "flop": flop, "turn": turn, "river": river}
    changes = [_seat_change(given) for given in seat or []]
    changes += [{"to": to, "cards": _cards(given)} for to, given in places.items() if given]
    if not changes:
        raise BadInput("Give the right cards with --seat, --dealer, --flop, --turn or --river.")
    fields = {"type": "cards_corrected", "changes": changes}
    with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
        fields |= approval(route, reason, requested_by, approved_by)
        _amend(route, [(pit, round_id)], fields, case, yes, out)


@commands.command(
    epilog="Example: roundproof adjust r42 --operator acme --player ann --amount 1050 "
    f"--currency USD --ledger night.ledger {APPROVED}"
)
def adjust(
    round_id: options.RoundId,
    operator: Annotated[str, Option(metavar="O")],
    player: Annotated[str, Option(metavar="P")],
    amount: Annotated[
        int, Option(metavar="MINOR", help="1050 is USD 10.50. A negative one takes money back.")
    ],
    currency: Annotated[str, Option(metavar="CODE")],
    case: options.Case,
    reason: options.Reason,
    requested_by: options.RequestedBy = None,
    approved_by: options.ApprovedBy = None,
    key: options.SigningKeys = None,
    out: options.RequestOut = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    pit: options.WhichPit = None,
    yes: options.Yes = False,
) -> None:
    """Pay one player, or take money back, as the remedy for a complaint."""
    fields: dict[str, Any] = {"type": "player_adjusted", "operator": operator, "player": player}
    fields |= {"amount": amount, "currency": currency}
    with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
        fields |= approval(route, reason, requested_by, approved_by)
        _amend(route, [(pit, round_id)], fields, case, yes, out)


def _amend(
    route: Route,
    rounds: list[tuple[str | None, str]],
    fields: dict[str, Any],
    case: str,
    yes: bool,
    out: Path | None,
) -> None:
    with trying_on_rounds(route, rounds, fields, case) as (amendments, tried):
        carry_out(amendments, tried, yes, out)


def _seat_change(given: str) -> dict[str, Any]:
    seat, equals, cards = given.partition("=")
    if not equals or not seat.strip().isdecimal():
        raise BadInput(f"--seat takes a number and its cards, such as '3=Ah Kd', not {given!r}.")
    return {"to": "seat", "seat": int(seat), "cards": _cards(cards)}


def _cards(given: str) -> list[str]:
    """Each is a rank and a suit; the event's own parser judges them."""
    return re.findall(r"(?:10|[^\s,])(?: ?[^\s,][\ufe0e\ufe0f]?)?", given)
