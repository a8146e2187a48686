"""Takes back what a pit paid above the `seq` to which its ledger was restored.

Stop whatever feeds the wallet first. Afterwards, feed it again from the next `seq`.
"""

import argparse
import sys
from collections.abc import Collection
from contextlib import closing

import psycopg
from book import Account, Book, Refused

TAKE_BACK = """
WITH lost AS (
    SELECT id, seq, content FROM instructions
    WHERE (pit, operator) = (%(pit)s, %(operator)s) AND seq > %(seq)s
    UNION ALL SELECT DISTINCT unnest(%(older)s::text[]), NULL::bigint, NULL
), forgotten AS (
    DELETE FROM instructions WHERE operator = %(operator)s AND id IN (SELECT id FROM lost)
), undone AS (
    DELETE FROM movements
    WHERE (kind, operator) = ('instruction', %(operator)s) AND id IN (SELECT id FROM lost)
    RETURNING *
)
INSERT INTO taken_back (id, operator, player, currency, amount, paid_at, pit, seq, content)
SELECT id, operator, player, currency, amount, at, %(pit)s, seq, content
FROM undone JOIN lost USING (id)
RETURNING operator, player, currency, amount
"""


def take_back(
    book: Book, pit: str, operator: str, seq: int, older: Collection[str] | None = None
) -> int:
    """All or nothing, and what is not there becomes debt. Gives the number of instructions.

    `older` holds the ids of the lost ones that an earlier version stored without their `seq`.
    """
    if seq < 0:
        raise Refused(f"{seq} is not a seq. Give 0 if none of the instructions was restored.")
    tail = {"pit": pit, "operator": operator, "seq": seq, "older": list(older or ())}
    stream = "(pit, operator) = (%(pit)s, %(operator)s)"
    with book.db.transaction():
        book.db.execute("LOCK accounts IN EXCLUSIVE MODE")  # Every writer starts at this table.
        _check_older(book, pit, operator, seq, older)
        taken = book.db.execute(TAKE_BACK, tail).fetchall()
        for *account, amount in taken:
            book.add(Account(*account), -amount)
        book.db.execute(f"UPDATE positions SET seq = least(seq, %(seq)s) WHERE {stream}", tail)
        book.db.execute(f"DELETE FROM positions WHERE {stream} AND seq = 0", tail)
        if taken:
            book.db.execute(
                """INSERT INTO awaited VALUES (%(pit)s, %(operator)s, %(seq)s + 1)
                   ON CONFLICT (pit, operator) DO UPDATE SET seq = excluded.seq""",
                tail,
            )
    return len(taken)


def await_from(book: Book, pit: str, operator: str, seq: int) -> None:
    """For when the awaited instruction will not come first, being set aside or written off."""
    query = "UPDATE awaited SET seq = %s WHERE (pit, operator) = (%s, %s) AND seq <= %s"
    if not book.db.execute(query, (seq, pit, operator, seq)).rowcount:
        raise Refused(f"Pit {pit!r} awaits no seq up to {seq}.")


def _check_older(
    book: Book, pit: str, operator: str, seq: int, older: Collection[str] | None
) -> None:
    """A row without a `seq` may be in the lost tail, and only a person can say."""
    without_seq = """SELECT id FROM movements m WHERE (kind, operator) = ('instruction', %s)
                     AND NOT EXISTS (SELECT FROM instructions i
                                     WHERE (i.id, i.operator) = (m.id, m.operator))"""
    if older is not None:
        found = book.db.execute(f"{without_seq} AND id = ANY(%s)", (operator, list(older)))
        if others := set(older) - {id for (id,) in found}:
            raise Refused(f"No instruction without a seq has the id {min(others)!r}.")
        return
    # Once one has been stored with its seq, so have all that came after it.
    kept = "SELECT 1 FROM instructions WHERE (pit, operator) = (%s, %s) AND seq <= %s LIMIT 1"
    if book.db.execute(kept, (pit, operator, seq)).fetchone():
        return
    if book.db.execute(f"{without_seq} LIMIT 1", (operator,)).fetchone():
        raise Refused(
            "An earlier version of this wallet stored instructions without their seq. Give the "
            "ids of this pit's lost ones after --older, or --older alone if there are none."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", required=True, help="such as dbname=wallet")
    parser.add_argument("--pit", required=True)
    parser.add_argument("--operator", required=True)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--seq", type=int, help="the last that was restored, or 0")
    what.add_argument("--await-seq", type=int, help="afterwards: the first that will be sent")
    parser.add_argument("--older", nargs="*", metavar="ID", help="lost, and stored without a seq")
    options = parser.parse_args()
    try:
        with closing(Book(options.database)) as book:
            book.create_tables()
            if options.seq is None:
                await_from(book, options.pit, options.operator, options.await_seq)
                print(f"Pit {options.pit!r} now awaits seq {options.await_seq}.")
            else:
                count = take_back(book, options.pit, options.operator, options.seq, options.older)
                print(f"Instructions taken back: {count}.")
    except (Refused, psycopg.Error) as error:
        sys.exit(str(error))
