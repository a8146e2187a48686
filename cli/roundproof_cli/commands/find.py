"""The find command."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

from typer import Option, Typer

from roundproof_analysis import csv_tables
from roundproof_analysis.search.find import Query, Status
from roundproof_analysis.search.find import find as find_rounds
from roundproof_cli import options
from roundproof_cli.render import search
from roundproof_cli.render.terminal import progress, show, show_bytes, show_json, warn
from roundproof_ledger.sources import searching
from roundproof_replay.periods import Period

commands = Typer()

Word = Annotated[str | None, Option(metavar="ID")]


@commands.command(
    epilog="Example: roundproof find --ledger night.ledger --player ann --from 2026-03-01 "
    "--to 2026-03-02 --zone Asia/Macau"
)
def find(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    operator: Word = None,
    player: Word = None,
    debit: Word = None,
    table: Word = None,
    dealer: Word = None,
    deck: Word = None,
    prize: Annotated[str | None, Option(metavar="LINE", help="Such as p1, p2:flush or aa.")] = None,
    status: Annotated[
        Status | None,
        Option(
            help="`amended` is corrected or adjusted; `refused` has a refused bet; "
            "`held` has or had a hold."
        ),
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.Zone = None,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
    as_json: options.AsJson = False,
    as_csv: options.AsCsv = False,
) -> None:
    """List rounds, oldest first, by when they opened. Refused bets are found too.

    A filter on players (operator, player, debit, prize, refused, held) gives one row a player.
    """
    period = Period.of(since, until, zone)
    query = Query(pit, operator, player, debit, table, dealer, deck, prize, status, period)
    with (
        progress("entries read") as advance,
        searching(options.source_of(ledger, kafka, prefix, advance), pit) as store,
    ):
        everything = find_rounds(store, query)
        found = islice(everything, limit)
        if as_json:
            for summary in found:
                show_json(asdict(summary))
        elif as_csv:
            show_bytes(csv_tables.as_csv(search.csv_rows(found, query)))
        elif listed := list(found):
            show(*search.table(listed, query))
        else:
            warn("Nothing was found.")
        if next(everything, None):
            warn(f"There are more than these {limit}.")
