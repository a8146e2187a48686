"""Print instructions, entries or an operator's statement as JSON Lines."""

from itertools import chain, islice
from typing import Annotated

from msgspec import Struct
from msgspec.json import decode
from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, show_bytes, show_lines, warn
from roundproof_ledger.sources import reading
from roundproof_replay.periods import Period

commands = Typer(
    name="export",
    help=__doc__,
    epilog="Example: roundproof export wallet --ledger night.ledger",
    no_args_is_help=True,
)


@commands.command(epilog="Example: roundproof export wallet --ledger night.ledger")
def wallet(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    operator: Annotated[str | None, Option(metavar="ID", help="Only this operator's.")] = None,
) -> None:
    """Print the wallet instructions, one a line, in each pit's order."""
    instructions = options.source_of(ledger, kafka, prefix).instructions(pit)
    if operator is not None:
        instructions = (each for each in instructions if _operator_in(each) == operator)
    first = list(islice(instructions, 1))
    show_lines(chain(first, instructions), "instructions")
    if operator is not None and not first:
        place = f" in pit {pit}" if pit else ""
        warn(f"There is no instruction for operator {operator}{place}; letter case counts.")


@commands.command(
    epilog="Example: roundproof export statement --operator acme --from 2026-03-01 --to 2026-03-31 "
    "--ledger archive.ledger > acme-march.jsonl"
)
def statement(
    operator: Annotated[str, Option(metavar="ID", help="Whose it is.")],
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.Zone = None,
    grace: Annotated[
        int,
        Option(
            metavar="SECONDS", min=0, max=86_400, help="Also give what is this near the period."
        ),
    ] = 60,
) -> None:
    """Print one operator's stakes and instructions, which `reconcile` takes for a ledger."""
    from roundproof_analysis.statements.files import heading_for, statement_bytes
    from roundproof_analysis.statements.lines import lines_of, statement_pits

    heading = heading_for(operator, pit, Period.of(since, until, zone), grace)
    with (
        progress("entries read") as advance,
        reading(options.source_of(ledger, kafka, prefix, advance), pit) as store,
    ):
        pits = statement_pits(store, operator, pit, heading.given)
        show_bytes(line + b"\n" for line in statement_bytes(heading, lines_of(pits, advance)))
        is_known = any(each.knows_operator for each in pits)
    if not is_known:
        warn(f"The ledger has no stake or instruction of operator {operator}; letter case counts.")


@commands.command(
    epilog="Example: roundproof export entries --kafka localhost:9092 > entries.jsonl"
)
def entries(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
) -> None:
    """Print the ledger's entries, one a line, exactly as they were sealed."""
    show_lines(options.source_of(ledger, kafka, prefix).entries(pit), "entries")


class _Addressed(Struct):
    operator: str


def _operator_in(instruction: bytes) -> str | None:
    """A stranger's record on the wallet topic is nobody's."""
    try:
        return decode(instruction, type=_Addressed).operator
    except (ValueError, RecursionError):
        return None
