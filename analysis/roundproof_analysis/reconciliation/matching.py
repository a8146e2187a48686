"""Judging all that the ledger and the book hold under one id."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from roundproof_analysis.reconciliation.book.rows import Row
from roundproof_analysis.reconciliation.book.skipping import ROWS_NAMED
from roundproof_analysis.reconciliation.lookalikes import Damaged, damaged_forms, is_scientific
from roundproof_analysis.reconciliation.movements import STAKE, Movement
from roundproof_replay.periods import Period

Difference = Literal[
    "missing",
    "doubled",
    "unknown",
    "wrong_amount",
    "wrong_player",
    "wrong_currency",
    "debit_reused",
]
Remark = Literal["open", "cancelled", "at_edge", "outside", "not_booked"]
DIFFERENCES: tuple[Difference, ...] = get_args(Difference)
REMARKS: tuple[Remark, ...] = get_args(Remark)


class ReconcilingItem(NamedTuple):
    """A difference or a remark: the ledger's side, then the book's. An empty side is None."""

    finding: Difference | Remark
    id: str
    kind: str | None = None
    pit: str | None = None
    round: str | None = None
    at: str | None = None
    player: str | None = None
    currency: str | None = None
    amount: Decimal | None = None
    book_player: str | None = None
    book_currency: str | None = None
    book_amount: Decimal | None = None
    rows: tuple[int, ...] = ()
    note: str | None = None
    """The status of a row that is not booked, where else a debit was used, or a likely cause."""


@dataclass(frozen=True, slots=True)
class Window:
    """A wallet books a stake a little before the ledger's time, and a credit a little after."""

    period: Period
    grace: timedelta

    def is_at_edge(self, at: str) -> bool:
        edges = {self.period.start, self.period.end} - {Period().start, Period().end}
        moment = datetime.fromisoformat(at)
        return any(abs(moment - datetime.fromisoformat(edge)) < self.grace for edge in edges)


def judge(movements: list[Movement], rows: list[Row], window: Window) -> Iterator[ReconcilingItem]:
    if not movements:
        yield from _unknown(rows)
        return
    if len(movements) == len(rows) == 1:  # Nearly every id, so it is spared the pairing.
        if verdict := _verdict(movements[0], rows, window):
            yield _finding(verdict, movements[0], rows)
        return
    pairs = _paired(_summed(movements), rows)
    reused = list(_reused(pairs, window))
    yield from reused
    explained = {(each.pit, each.round) for each in reused}
    for movement, its_rows in pairs:
        if not its_rows and (movement.pit, movement.round) not in explained:
            yield from _absent(movement, window)
        for each in _by_account(its_rows):
            if verdict := _verdict(movement, each, window):
                yield _finding(verdict, movement, each)


def _summed(movements: list[Movement]) -> list[Movement]:
    """Bets that share a debit. One id in two rounds, or for two players, stays two debits."""
    debits: dict[tuple[str, ...], Movement] = {}
    for each in movements:
        key = each.kind, each.pit, each.round, each.player, each.currency
        if first := debits.get(key):
            each = first._replace(
                amount=first.amount + each.amount, is_open=first.is_open or each.is_open
            )
        debits[key] = each
    return list(debits.values())


def _paired(movements: list[Movement], rows: list[Row]) -> list[tuple[Movement, list[Row]]]:
    """Where an id has several movements, exact rows are given out first, then the nearest."""
    if len(movements) == 1:
        return [(movements[0], rows)]
    pairs: list[tuple[Movement, list[Row]]] = [(each, []) for each in movements]
    waiting = defaultdict(list)
    for each, its_rows in reversed(pairs):
        waiting[each.player, each.currency, each.amount].append(its_rows)
    inexact: list[Row] = []
    for row in rows:
        takers = waiting[row.player, row.currency, row.amount]
        (takers.pop() if takers else inexact).append(row)
    for row in inexact:
        nearest = max(
            pairs, key=lambda p: (p[0].player == row.player, not p[1], p[0].amount == row.amount)
        )
        nearest[1].append(row)
    return pairs


def _reused(pairs: list[tuple[Movement, list[Row]]], window: Window) -> Iterator[ReconcilingItem]:
    """A debit belongs to one round: the first for which it is booked, or else the first of all."""
    stakes = sorted(
        (pair for pair in pairs if pair[0].kind == STAKE), key=lambda p: (not p[1], p[0].at)
    )
    if not any(rows or stake.at in window.period for stake, rows in stakes):
        return
    first = stakes[0][0]
    for stake, rows in stakes:
        if (stake.pit, stake.round) != (first.pit, first.round):
            note = f"also in round {first.round} of pit {first.pit}"
            yield _finding("debit_reused", stake, rows)._replace(note=note)


def _by_account(rows: list[Row]) -> list[list[Row]]:
    accounts = defaultdict(list)
    for row in rows:
        accounts[row.player, row.currency].append(row)
    return list(accounts.values())


def _absent(movement: Movement, window: Window) -> Iterator[ReconcilingItem]:
    if not movement.amount or movement.at not in window.period:
        return
    if movement.is_open:
        yield _finding("open", movement, [])
    else:
        yield _finding("at_edge" if window.is_at_edge(movement.at) else "missing", movement, [])


def _verdict(movement: Movement, rows: list[Row], window: Window) -> Difference | Remark | None:
    first = rows[0]
    net = sum(row.amount for row in rows) if len(rows) > 1 else first.amount
    if first.player != movement.player:
        if is_scientific(first.player) or first.player in damaged_forms(movement.player):
            raise Damaged(first.number, "player", first.player, movement.player)
        return "wrong_player"
    if first.currency != movement.currency:
        return "wrong_currency"
    if len(rows) > 1 and all(row.amount == movement.amount for row in rows):
        return "doubled"
    if net != movement.amount:
        is_repeated = len(rows) > 1 and movement.kind == STAKE and net == 2 * movement.amount
        return "doubled" if is_repeated else "wrong_amount"
    if movement.at not in window.period:
        return "outside"
    return "open" if movement.is_open else None


def _unknown(rows: list[Row]) -> Iterator[ReconcilingItem]:
    """A cancellation must give back to the same player, in the same currency."""
    if is_scientific(rows[0].id):
        raise Damaged(rows[0].number, "id", rows[0].id)
    for each in _by_account(rows):
        is_cancelled = not sum(row.amount for row in each)  # A rollback that came first books 0.
        yield _with_rows(
            ReconcilingItem("cancelled" if is_cancelled else "unknown", each[0].id), each
        )


def not_booked(row: Row, movements: list[Movement]) -> ReconcilingItem:
    found = ReconcilingItem("not_booked", row.id, note=row.status)
    if movements:
        first = movements[0]
        found = found._replace(kind=first.kind, pit=first.pit, round=first.round, at=first.at)
    return _with_rows(found, [row])


def _finding(verdict: Difference | Remark, movement: Movement, rows: list[Row]) -> ReconcilingItem:
    id, player, currency, amount, kind, pit, round, at, _, withheld = movement
    finding = ReconcilingItem(verdict, id, kind, pit, round, at, player, currency, amount)
    finding = _with_rows(finding, rows) if rows else finding
    if verdict == "wrong_amount" and withheld and finding.book_amount == amount + withheld:
        return finding._replace(note=f"the book also paid the {withheld:f} that is withheld")
    return finding


def _with_rows(finding: ReconcilingItem, rows: list[Row]) -> ReconcilingItem:
    return finding._replace(
        book_player=rows[0].player,
        book_currency=rows[0].currency,
        book_amount=sum((row.amount for row in rows), Decimal()),
        rows=tuple(row.number for row in rows[:ROWS_NAMED]),
    )
