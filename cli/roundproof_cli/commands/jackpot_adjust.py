"""The jackpot-adjust command."""

from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.approval import approval, carry_out, routed
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.pits import amending_pit

commands = Typer()


@commands.command(
    epilog="Example: roundproof jackpot-adjust --meter 250000 --ledger night.ledger --case C-18 "
    "--reason 'Promotion' --requested-by kim --approved-by lee"
)
def jackpot_adjust(
    case: options.Case,
    reason: options.Reason,
    meter: Annotated[
        int, Option(metavar="MINOR", help="What to add, in the base currency. May be negative.")
    ] = 0,
    reserve: Annotated[int, Option(metavar="MINOR", help="The same, for the reserve.")] = 0,
    requested_by: options.RequestedBy = None,
    approved_by: options.ApprovedBy = None,
    key: options.SigningKeys = None,
    out: options.RequestOut = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    pit: options.WhosePit = None,
    yes: options.Yes = False,
) -> None:
    """Have the house pay into a pit's jackpot, or take from it."""
    if not (meter or reserve):
        raise BadInput("Give the amount with --meter, --reserve or both.")
    with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
        fields = {"type": "jackpot_adjusted", "meter": meter, "reserve": reserve}
        fields |= approval(route, reason, requested_by, approved_by)
        with amending_pit(route, pit, may_start=False) as (amendments, terms):
            carry_out(amendments, [amendments.try_out(case, fields | {"pit": terms.pit})], yes, out)
