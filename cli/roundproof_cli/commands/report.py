"""The report command."""

import re
from decimal import Decimal
from itertools import chain
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from roundproof_analysis import csv_tables, reports
from roundproof_analysis.reports.scope import LARGE_WIN
from roundproof_cli import options
from roundproof_cli.render.reports import notice_lines, plain, show_table
from roundproof_cli.render.terminal import progress, show, show_bytes, show_json, warn
from roundproof_ledger.sources import reading
from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput

commands = Typer()

Name = Annotated[str, Argument(metavar="NAME", help="One of the reports above.")]


@commands.command(
    epilog="Example: roundproof report performance --ledger night.ledger --from 2026-03-01 "
    "--to 2026-03-31 --zone Asia/Macau --csv"
)
def report(
    name: Name,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    operator: Annotated[
        str | None, Option(metavar="ID", help="Only this operator's players.")
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.Zone = None,
    large_win: Annotated[
        str | None,
        Option(
            metavar="AMOUNT",
            help="The least large win or adjustment, in the base currency. Else 1000.00.",
        ),
    ] = None,
    clock: Annotated[
        Literal["at", "arrival"],
        Option(help="Count an event by its own date, or by when it reached the broker."),
    ] = "at",
    as_json: options.AsJson = False,
    as_csv: options.AsCsv = False,
) -> None:
    """Report on a period: revenue, the jackpot, large wins, amendments and more.

    Amounts are in major units. An amendment counts on the day that it was made. What
    arrived in the period but is dated outside it, and the reverse, is named after the table, or
    on standard error with --json and --csv.

    \b
    performance      Stakes, returns and revenue by day, operator, table and bet
    revenue          The same for the whole period, by operator and game
    jackpot          Opening figures, money in and out, and closing figures
    large-wins       Large wins, shares of the meter, and large adjustments
    amendments       Voids, corrections, adjustments, releases and forfeits
    refused-bets     Refused bets and their refunds
    open-rounds      Rounds still open at the end of the period
    rule-changes     Each changed setting, with its approvers and signers
    cut-off          Every event whose date and arrival lie across the edge
    holds            What each hold withheld, released, forfeited and still holds
    control-changes  Each changed setting of the controls, with its signers
    contributions    Each operator's payments into the jackpot, and wins from it
    """
    reports.check_name(name)
    if as_json and as_csv:
        raise BadInput("Give --json or --csv, not both.")
    period = Period.of(since, until, zone)
    least = LARGE_WIN if large_win is None else _amount(large_win)
    with (
        progress("entries read") as advance,
        reading(options.source_of(ledger, kafka, prefix, advance), pit) as store,
    ):
        made = reports.make_report(
            name,
            store,
            period,
            pit=pit,
            operator=operator,
            large_win=least,
            clock=clock,
            progress=advance,
        )
        if as_json:
            for row in made.rows:
                show_json(dict(zip(made.columns, map(plain, row), strict=True)))
        elif as_csv:
            show_bytes(csv_tables.as_csv(chain([made.columns], made.rows)))
        else:
            span = f"from {since or 'the start'} to {until or 'the end'} ({period.zone})"
            span += ", by arrival" * (clock == "arrival")
            show_table(f"{Words()(f'report.{name}')}, {span}", made)
    # Programs read the rows of --json and --csv, so nothing else goes among them.
    for line in notice_lines(made.notice, Words()):
        (warn if as_json or as_csv else show)(line)


def _amount(text: str) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,30}(\.[0-9]{1,30})?", text):
        raise BadInput(f"--large-win takes an amount such as 500 or 2500.50, not {text!r}.")
    return Decimal(text)
