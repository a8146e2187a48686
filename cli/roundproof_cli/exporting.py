"""Commands that read results out: export and jackpot."""

from typing import Any

from typer import Typer

from roundproof_cli.options import (
    PREFIX,
    AsJson,
    FromKafka,
    FromLedger,
    OnlyPit,
    Prefix,
    source_of,
)
from roundproof_cli.terminal import columns, progress, show, show_json, show_lines
from roundproof_schemas.display import figure

commands = Typer()
export = Typer(
    help="Print instructions or entries as JSON Lines.",
    epilog="Example: roundproof export wallet --ledger night.ledger",
    no_args_is_help=True,
)
commands.add_typer(export, name="export")

FIGURES = ("meter", "reserve", "contributed", "house", "awarded")


@export.command(epilog="Example: roundproof export wallet --ledger night.ledger")
def wallet(
    ledger: FromLedger = None, kafka: FromKafka = None, prefix: Prefix = PREFIX, pit: OnlyPit = None
) -> None:
    """Print the wallet instructions, one a line, in each pit's order."""
    show_lines(source_of(ledger, kafka, prefix).instructions(pit), "instructions")


@export.command(epilog="Example: roundproof export entries --kafka localhost:9092 > entries.jsonl")
def entries(
    ledger: FromLedger = None, kafka: FromKafka = None, prefix: Prefix = PREFIX, pit: OnlyPit = None
) -> None:
    """Print the ledger's entries, one a line, exactly as they were sealed."""
    show_lines(source_of(ledger, kafka, prefix).entries(pit), "entries")


@commands.command(epilog="Example: roundproof jackpot --ledger night.ledger --json")
def jackpot(
    ledger: FromLedger = None,
    kafka: FromKafka = None,
    prefix: Prefix = PREFIX,
    as_json: AsJson = False,
) -> None:
    """Print each pit's jackpot. JSON has a line per pit, with figures in minor units."""
    with progress("entries read") as advance:
        meters = source_of(ledger, kafka, prefix, advance).meters()
    if as_json:
        for meter in meters:
            show_json(meter)
    else:
        show(*jackpot_table(meters) if meters else ["No pit has rules yet."])


def jackpot_table(meters: list[dict[str, Any]]) -> list[str]:
    rows = [
        [each["pit"], *(figure(each[name], each["currency"], each["decimals"]) for name in FIGURES)]
        for each in meters
    ]
    return columns([["pit", *FIGURES], *rows], right=range(1, 6))
