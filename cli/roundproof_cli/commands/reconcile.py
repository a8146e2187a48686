"""The reconcile command."""

import re
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from roundproof_analysis import csv_tables
from roundproof_analysis.reconciliation.book.dialect import Columns, Dialect, Words
from roundproof_analysis.reconciliation.matching import Window
from roundproof_analysis.reconciliation.reconcile import reconciling
from roundproof_analysis.reconciliation.sources import ReconciliationScope
from roundproof_cli import options
from roundproof_cli.render import reconciliation
from roundproof_cli.render.terminal import progress, show, show_bytes, warn
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput

commands = Typer()

Column = Annotated[str, Option(metavar="NAME", help="The column's name in the book.")]
OddColumn = Annotated[str | None, Option(metavar="NAME", help="If it has an unusual name.")]


def _values(meaning: str) -> Any:
    return Option(metavar="VALUE", help=f"{meaning}; may repeat.")


@commands.command(
    epilog="Example: roundproof reconcile book.csv --ledger night.ledger --operator acme"
)
def reconcile(
    book: Annotated[
        Path, Argument(metavar="BOOK", help="CSV or .xlsx, plain or gzipped; - is standard input.")
    ],
    operator: Annotated[str, Option(metavar="ID", help="Whose book it is.")],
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
            metavar="SECONDS", min=0, max=86_400, help="How near an edge a row may fall across it."
        ),
    ] = 60,
    id_column: Column = "ID",
    player_column: Column = "Player",
    currency_column: Column = "Currency",
    amount_column: Column = "Amount",
    debit_column: OddColumn = None,
    credit_column: OddColumn = None,
    type_column: OddColumn = None,
    status_column: OddColumn = None,
    reference_column: OddColumn = None,
    booked: Annotated[list[str] | None, _values("A status of rows that moved money")] = None,
    not_booked: Annotated[list[str] | None, _values("A status of rows that moved none")] = None,
    debit_type: Annotated[list[str] | None, _values("A type of rows that take money")] = None,
    credit_type: Annotated[list[str] | None, _values("A type of rows that pay money")] = None,
    minor_units: Annotated[bool, Option("--minor-units", help="1050 means USD 10.50.")] = False,
    decimal_mark: Annotated[
        Literal["point", "comma"] | None, Option(help="Settles an amount such as 1,234.")
    ] = None,
    decimals: Annotated[
        list[str] | None,
        Option(metavar="CODE=N", help="For a currency that the rules do not know; may repeat."),
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as gbk or cp1252.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")] = None,
    as_json: options.AsJson = False,
    as_csv: options.AsCsv = False,
) -> None:
    """Compare a wallet's own book with the ledger. Exits 1 where they differ.

    A stake is a negative row under its debit id, and a credit a row under its instruction's id.
    --ledger also takes the operator's statement, from `export statement`.
    """
    if as_json and as_csv:
        raise BadInput("Give --json or --csv, not both.")
    period = Period.of(since, until, zone)
    window = Window(period, timedelta(seconds=grace))
    scope = ReconciliationScope(operator, window, pit, dict(map(_decimals_in, decimals or [])))
    usual = id_column, player_column, currency_column, amount_column
    names = Columns(
        *usual, debit_column, credit_column, type_column, status_column, reference_column
    )
    words = Words(*(tuple(each or ()) for each in (booked, not_booked, debit_type, credit_type)))
    mark = decimal_mark and {"point": ".", "comma": ","}[decimal_mark]
    dialect = Dialect(names, words, minor_units, mark, encoding, sheet)
    with ExitStack() as stack:
        with progress("entries read") as advance:
            source = options.source_of(ledger, kafka, prefix, advance)
            result = stack.enter_context(reconciling(book, dialect, source, scope, advance))
        if not result.knows_operator:
            warn(f"The ledger has no stake or credit of operator {operator}; check --operator.")
        if as_json:
            show_bytes(map(str.encode, reconciliation.json_pieces(result, operator, minor_units)))
        elif as_csv:
            show_bytes(csv_tables.as_csv(reconciliation.csv_rows(result, period)))
            for line in reconciliation.remarks(result):
                warn(line)
        else:
            show(*reconciliation.table(result, period))
    raise Exit(1 if result.differences else 0)


def _decimals_in(text: str) -> tuple[str, int]:
    if not (given := re.fullmatch(r"(.+)=([12]?[0-9]|30)", text)):
        raise BadInput(f"--decimals {text} is not a currency and its decimals, such as GBP=2.")
    return given[1].upper(), int(given[2])
