"""Feeds the book from Kafka. Kill it at any moment, or run several: no money moves twice."""

import argparse
import sys
from contextlib import closing

import psycopg
from book import Book, Conflict, Refused

from roundproof import RoundproofError, WalletConsumer


def feed(book: Book, options: argparse.Namespace) -> None:
    with WalletConsumer(
        options.kafka,
        prefix=options.prefix,
        operator=options.operator,
        positions=book.positions(),
        after_archive=options.after_archive,
    ) as consumer:
        for instruction, position in consumer.until_now() if options.until_now else consumer:
            book.apply(instruction, position)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", required=True, help="such as dbname=wallet")
    parser.add_argument("--kafka", required=True, metavar="HOST:PORT")
    parser.add_argument("--prefix", help="the start of the topics' names")
    parser.add_argument("--operator", help="else all operators")
    parser.add_argument("--after-archive", metavar="FILE", help="pay only what this holds")
    parser.add_argument("--until-now", action="store_true", help="stop once caught up")
    options = parser.parse_args()
    try:
        with closing(Book(options.database)) as book:
            book.create_tables()
            feed(book, options)
    except Conflict as conflict:
        sys.exit(f"ALARM instruction_conflict: {conflict}")
    except (RoundproofError, Refused, psycopg.Error) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
