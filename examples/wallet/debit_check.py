"""Whether an instruction pays for bets that this wallet debited. Only the wallet can know."""

from collections.abc import Iterator

import psycopg

from roundproof.models import Instruction, InstructionLine


def mismatch(db: psycopg.Connection, instruction: Instruction) -> str | None:
    """Call this with the player's account locked. An adjustment has no lines, and so passes."""
    if instruction.kind == "release":  # It has no lines either, but its hold began with some.
        held = _applied(db, instruction, instruction.hold or "")
        if not held or (held.pit, held.round) != (instruction.pit, instruction.round):
            return f"It releases the hold of {instruction.hold!r}, which was never accepted."
        instruction = held
    return next(filter(None, (_of_line(db, instruction, each) for each in instruction.lines)), None)


def _of_line(db: psycopg.Connection, paid: Instruction, line: InstructionLine) -> str | None:
    debit = f"Debit {line.debit!r}"
    moved: dict[str, int] = dict(
        db.execute(
            """SELECT kind, amount FROM movements WHERE kind IN ('debit', 'rollback')
               AND (id, operator, player, currency) = (%s, %s, %s, %s)""",
            (line.debit, paid.operator, paid.player, paid.currency),
        ).fetchall()
    )
    if "debit" not in moved:
        return f"{debit} was never taken from this player in {paid.currency}."
    if "rollback" in moved:
        return f"{debit} was rolled back."
    query = "SELECT pit, round, bet, stake FROM stakes WHERE (debit, operator) = (%s, %s)"
    stakes = set(db.execute(query, (line.debit, paid.operator))) or _claimed(db, paid, line.debit)
    if any((pit, round) != (paid.pit, paid.round) for pit, round, _, _ in stakes):
        return f"{debit} was taken for another round."
    is_covered = sum(stake for *_, stake in stakes) <= -moved["debit"]
    if not is_covered or (paid.pit, paid.round, line.bet, line.stake) not in stakes:
        return f"{debit} does not cover a stake of {line.stake} on the bet {line.bet!r}."
    return None


def _claimed(
    db: psycopg.Connection, new: Instruction, debit: str
) -> set[tuple[str, str, str, int]]:
    """For a debit that was taken without its bets: what instructions have said of it."""
    return {
        (each.pit, each.round, line.bet, line.stake)
        for each in (*_all_applied(db, new), new)
        for line in each.lines
        if line.debit == debit
    }


_OF_THE_ACCOUNT = """SELECT content FROM movements JOIN instructions USING (id, operator)
                     WHERE (kind, operator, player, currency) = ('instruction', %s, %s, %s)"""


def _applied(db: psycopg.Connection, like: Instruction, id: str) -> Instruction | None:
    account = like.operator, like.player, like.currency
    row = db.execute(f"{_OF_THE_ACCOUNT} AND id = %s", (*account, id)).fetchone()
    return Instruction.model_validate_json(row[0]) if row else None


def _all_applied(db: psycopg.Connection, like: Instruction) -> Iterator[Instruction]:
    rows = db.execute(_OF_THE_ACCOUNT, (like.operator, like.player, like.currency))
    return (Instruction.model_validate_json(content) for (content,) in rows)
