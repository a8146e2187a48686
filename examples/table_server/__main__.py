"""A table server. Kill it at any moment, and start it again with the same journal.

It also stops, with status 3, when Kafka or the wallet fails. Starting again is the whole recovery.
"""

import argparse
import itertools
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import psycopg
from betting import Betting
from book import Book
from cards import Cards
from journal import Journal
from outbox import Outbox
from stand_ins import SeededPlayers, SeededScanner
from table import Table

from roundproof import BadInput, LivePit, Publisher, RoundproofError, SigningKey, VerdictReader


def serve(options: argparse.Namespace) -> None:
    key = SigningKey(options.key) if options.key else None
    with (
        closing(Journal(options.journal)) as journal,
        closing(Book(options.database)) as wallet,
        VerdictReader(options.kafka, prefix=options.prefix) as verdicts,
        Publisher(options.kafka, prefix=options.prefix) as publisher,
        LivePit(options.pit, kafka=options.kafka, prefix=options.prefix) as pit,
    ):
        wallet.create_tables()
        outbox = Outbox(journal, wallet, publisher, verdicts)
        betting = Betting(pit, outbox, SeededPlayers(options.seed, wallet), options.window)
        table = Table(pit, journal, outbox, betting, Cards(journal, SeededScanner()), key)
        if round := journal.unfinished():
            if (round.pit, round.table) != (options.pit, options.table):
                raise BadInput(f"This journal is of table {round.table} in pit {round.pit}.")
            table.resume(round)
        for _ in itertools.count() if options.rounds is None else range(options.rounds):
            table.play_a_round(options.table)


parser = argparse.ArgumentParser(prog="table_server", description=__doc__)
parser.add_argument("--kafka", required=True, metavar="HOST:PORT")
parser.add_argument("--prefix", help="the start of the topics' names")
parser.add_argument("--database", required=True, help="the wallet's, such as dbname=wallet")
parser.add_argument("--journal", required=True, type=Path, metavar="FILE", help="this table's own")
parser.add_argument("--pit", default="main")
parser.add_argument("--table", default="T1")
parser.add_argument("--key", metavar="FILE", help="the table's private key, to sign closes")
parser.add_argument("--window", type=float, default=2, metavar="SECONDS", help="for each choice")
parser.add_argument("--rounds", type=int, help="stop after this many new rounds")
parser.add_argument("--seed", type=int, default=1, help="of the stand-in players")

if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            serve(parser.parse_args())
    except (RoundproofError, psycopg.Error, sqlite3.Error) as error:
        source = "The journal: " if isinstance(error, sqlite3.Error) else ""
        print(f"{source}{error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 3)
