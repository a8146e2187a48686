"""Queries of the search index. What they give says where to look, and is not checked here."""

import re
from collections.abc import Iterator
from heapq import merge
from itertools import chain, islice

from roundproof_ledger.store.bookmarks import pits_with_volumes
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.search.older import let_go_of, older_hits, older_seqs

Term = tuple[str, str]
"""A field of the index, and its value."""
Hit = tuple[str, str, int]
"""The round's time, the pit, and an entry's `seq`."""

_UNDER_THE_TERM = "FROM lookups AS hit WHERE pit = ? AND field = ? AND value = ? AND +seq > ?"
"""The plus keeps SQLite to the index's own order."""
_OF_THE_OPERATOR = (
    "EXISTS (SELECT 1 FROM lookups WHERE pit = hit.pit AND field = 'operator' "
    "AND value = ? AND at = hit.at AND seq = hit.seq)"
)
_IS_PAID_TO = (
    "CASE WHEN json_valid(CAST(entry AS TEXT)) "
    "THEN json_extract(CAST(entry AS TEXT), '$.instruction.operator') = ? END"
)
_LEAST = "\0"
"""After a word, it gives the next word in order."""
_HOLD_OF_A_CASE = re.compile(r"(/.{8}(-.{4}){3}-.{12})?")
_ID_FOLLOWS = b'"instruction":{"v":1,"id":"'


def hits_between(
    store: LedgerReader,
    pit: str,
    term: Term,
    start: str,
    end: str,
    *,
    operator: str | None,
    newest_first: bool,
) -> Iterator[Hit]:
    """From the time `start` until just before `end`, and only an operator's if one is given."""
    order = "DESC" if newest_first else "ASC"
    only, values = (_OF_THE_OPERATOR, [operator]) if operator else ("TRUE", [])
    rows = store.sql.execute(
        f"SELECT at, pit, seq {_UNDER_THE_TERM} AND at >= ? AND at < ? AND {only} "
        f"ORDER BY at {order}, seq {order}",
        (pit, *term, let_go_of(store, pit), start, end, *values),
    )
    own = iter(rows.fetchone, None)  # Unlike a cursor, it may outlive the store.
    span = (*term, start), (*term, end)
    older = older_hits(store, pit, *span, operator=operator, backwards=newest_first)
    return merge(own, ((at, pit, seq) for _, at, seq in older), reverse=newest_first)


def entries_with_debit(store: LedgerReader, operator: str, debit: str) -> Iterator[tuple[str, int]]:
    """The pit and `seq` of each, in any pit, from the oldest round on."""
    rows = store.sql.execute(
        "SELECT at, seq, pit FROM lookups AS hit WHERE pit IN (SELECT pit FROM pits) "
        f"AND field = 'debit' AND value = ? AND {_OF_THE_OPERATOR} ORDER BY at, seq",
        (debit, operator),
    )
    span = ("debit", debit), ("debit", debit + _LEAST)
    older = [
        (at, seq, pit)
        for pit in pits_with_volumes(store.sql)
        for _, at, seq in older_hits(store, pit, *span, operator=operator)
    ]
    return ((pit, seq) for _, seq, pit in merge(iter(rows.fetchone, None), sorted(older)))


def seqs_at(store: LedgerReader, pit: str, term: Term, at: str) -> list[int]:
    """Of the entries that are filed under one time, oldest first."""
    query = f"SELECT seq {_UNDER_THE_TERM} AND at = ? ORDER BY seq"
    own = store.sql.execute(query, (pit, *term, let_go_of(store, pit), at))
    return [row[-1] for row in chain(older_seqs(store, pit, *term, at), own)]


def seqs_before(store: LedgerReader, pit: str, field: str, before: int, limit: int) -> list[int]:
    """Newest first, for a field that is filed with no value and no time, such as `jackpot`."""
    query = f"SELECT seq {_UNDER_THE_TERM} AND at = ? AND seq < ? ORDER BY seq DESC LIMIT ?"
    own = store.sql.execute(query, (pit, field, "", let_go_of(store, pit), NO_TIME, before, limit))
    start = field, "", NO_TIME
    older = older_hits(store, pit, start, (*start, before), backwards=True)
    return [row[-1] for row in islice(chain(own, older), limit if limit >= 0 else None)]


def instructions_of(store: LedgerReader, pit: str, operator: str) -> Iterator[int]:
    """The `seq` of each entry with one of the operator's, oldest first, after any volumes."""
    # Malformed records are filed under the operator that they name, too, and as refused.
    is_malformed = (
        "EXISTS (SELECT 1 FROM lookups WHERE pit = hit.pit AND field = 'status' "
        "AND value = 'refused' AND at = hit.at AND seq = hit.seq) "
        "AND NOT EXISTS (SELECT 1 FROM entries WHERE pit = hit.pit AND seq = hit.seq "
        f"AND {_IS_PAID_TO})"
    )
    query = f"SELECT seq {_UNDER_THE_TERM} AND NOT ({is_malformed}) ORDER BY seq"
    values = pit, "operator", operator, let_go_of(store, pit), operator
    return (seq for (seq,) in store.sql.execute(query, values))


def instructions_after(store: LedgerReader, pit: str, operator: str, after: int) -> Iterator[int]:
    """The same for the entries after one, which the index cannot tell apart from the rest."""
    query = f"SELECT seq FROM entries WHERE pit = ? AND seq > ? AND {_IS_PAID_TO} ORDER BY seq"
    values = pit, max(after, let_go_of(store, pit)), operator
    return (seq for (seq,) in store.sql.execute(query, values))


def instruction_ids(
    store: LedgerReader, pit: str, after: int, until: int
) -> Iterator[tuple[int, bytes]]:
    """The `seq` and the id of each instruction among these entries, after any volumes."""
    rows = store.sql.execute(
        "SELECT seq, substr(CAST(entry AS BLOB), instr(CAST(entry AS BLOB), :mark) + :length, 36) "
        "FROM entries WHERE pit = :pit AND seq > :after AND seq <= :until "
        "AND instr(CAST(entry AS BLOB), :mark)",
        {
            "mark": _ID_FOLLOWS,
            "length": len(_ID_FOLLOWS),
            "pit": pit,
            "after": max(after, let_go_of(store, pit)),
            "until": until,
        },
    )
    return iter(rows.fetchone, None)


def cases_under(store: LedgerReader, pit: str, case: str) -> list[int]:
    """The events of one case. A case that resolves holds has each hold's id after a slash."""
    query = (
        "SELECT seq FROM lookups WHERE pit = :pit AND field = 'case' AND value >= :case "
        "AND value < :case || '0' AND (value = :case OR (length(value) = length(:case) + 37 "
        "AND substr(value, length(:case) + 1) GLOB '/????????-????-????-????-????????????'))"
    )
    seqs = [seq for (seq,) in store.sql.execute(query, {"pit": pit, "case": case})]
    if not store.has_every_round:
        older = older_hits(store, pit, ("case", case), ("case", f"{case}0"))
        seqs += [seq for name, _, seq in older if _HOLD_OF_A_CASE.fullmatch(name, len(case))]
    return sorted(seqs)


def round_claimed_by(store: LedgerReader, pit: str, seq: int) -> str | None:
    """What a damaged entry says that its round is, if the pit has such a round."""
    query = (
        "SELECT round FROM rounds WHERE pit = :pit AND round = (SELECT "
        "CASE WHEN json_valid(CAST(entry AS TEXT)) "
        "THEN json_extract(CAST(entry AS TEXT), '$.round') END "
        "FROM entries WHERE pit = :pit AND seq = :seq)"
    )
    row = store.sql.execute(query, {"pit": pit, "seq": seq}).fetchone()
    return row[0] or None if row else None
