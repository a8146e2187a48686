"""Which of the rows under one id moved money, and which way."""

from collections import Counter

from roundproof_analysis.reconciliation.book.rows import Row
from roundproof_analysis.reconciliation.movements import STAKE, Movement


def booked_and_not(rows: list[Row], movements: list[Movement]) -> tuple[list[Row], list[Row]]:
    """Some wallets undo a row by its status alone, and some add a row that gives the money back.

    So a row marked as reversed counts as booked only beside that other row. Both ways come to 0.
    """
    if any(row.is_unsigned_rollback for row in rows) and _undoes_a_credit(rows, movements):
        rows = [
            row._replace(amount=-row.amount) if row.is_unsigned_rollback else row for row in rows
        ]
    given_back = Counter(
        (row.player, row.currency, -row.amount) for row in rows if row.standing == "booked"
    )
    booked: list[Row] = []
    others: list[Row] = []
    for row in rows:
        key = row.player, row.currency, row.amount
        if row.standing == "reversed" and row.amount and given_back[key]:
            given_back[key] -= 1
            booked.append(row)
        else:
            (booked if row.standing == "booked" else others).append(row)
    return booked, others


def _undoes_a_credit(rows: list[Row], movements: list[Movement]) -> bool:
    """Or is booked under an instruction that takes money back, as a void does."""
    undone = [row for row in rows if row.standing != "not_booked" and not row.is_unsigned_rollback]
    if undone:
        return sum(row.amount for row in undone) > 0
    return any(each.kind != STAKE and each.amount < 0 for each in movements)
