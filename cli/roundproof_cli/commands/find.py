"""The find command."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

from typer import Argument, Option, Typer

from roundproof_analysis import csv_tables
from roundproof_analysis.search.find import Search
from roundproof_analysis.search.query import Query, Status
from roundproof_analysis.search.words import Word
from roundproof_cli import options
from roundproof_cli.render import search
from roundproof_cli.render.terminal import progress, show, show_bytes, show_json, warn
from roundproof_ledger.sources import searching
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.bulk import instructions_among
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput

commands = Typer()

Id = Annotated[str | None, Option(metavar="ID")]


@commands.command(
    epilog="Example: roundproof find --ledger night.ledger --player ann --from 2026-03-01 "
    "--to 2026-03-02 --zone Asia/Macau"
)
def find(
    word: Annotated[
        str | None,
        Argument(
            help="A round, player, OPERATOR/PLAYER, debit, instruction, hold, case, deck, dealer "
            "or table, in any letter case."
        ),
    ] = None,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    operator: Id = None,
    player: Id = None,
    debit: Id = None,
    table: Id = None,
    dealer: Id = None,
    deck: Id = None,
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
        queries = _queries(store, word, query)
        by_player = any(each.is_about_players for each in queries or [query])
        everything = (row.summary for row in Search(store).rows(queries))
        found = islice(everything, limit)
        if as_json:
            for summary in found:
                show_json(asdict(summary))
        elif as_csv:
            show_bytes(csv_tables.as_csv(search.csv_rows(found, period, by_player=by_player)))
        elif listed := list(found):
            show(*search.table(listed, period, by_player=by_player))
        else:
            warn("Nothing was found.")
        if next(everything, None):
            warn(f"There are more than these {limit}.")


def _queries(store: Store, typed: str | None, filters: Query) -> list[Query]:
    if typed is None:
        return [filters]
    if not typed.strip():
        raise BadInput("The word to find is blank.")

    def instructions(head: Head, wanted: str) -> list[int]:
        return sorted(instructions_among(store, head.pit, [wanted]))

    word = Word(store, typed, filters, instructions)
    for case in dict.fromkeys(word.pit_cases):
        warn(f"Case {case.name} is about all of pit {case.pit} ({case.type}), and is in no round.")
    return word.queries
