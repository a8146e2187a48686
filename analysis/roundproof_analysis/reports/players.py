"""Lists of what happened to single players: large wins, and refused bets."""

from collections.abc import Iterator
from fractions import Fraction

from roundproof_analysis.reports.reported_pit import ReportedPit, is_refused_bet, round_rules_of
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent
from roundproof_schemas.entries import InstructionEntry
from roundproof_schemas.events import BetPlaced
from roundproof_schemas.instructions import Instruction

_WHO = "at pit entry table round operator player"
WIN_COLUMNS = f"{_WHO} kind currency staked returned won paid prizes held forfeited hold"
REFUSAL_COLUMNS = f"{_WHO} bet debit code currency amount refunded held hold"


def large_wins(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    """An amendment of a large win is listed too, so that none seems to stand when it does not.

    So is an adjustment that is itself large, which is how a disputed win comes to be paid,
    and the release or forfeit of a large win that was held.
    """
    for recorded in pit.events():
        for entry in scope.payments(recorded):
            if _is_listed(pit, scope, recorded, entry):
                yield scope.times(recorded) | {"entry": entry.seq} | _win(pit, entry.instruction)


def _is_listed(
    pit: ReportedPit, scope: ReportScope, recorded: RecordedEvent, entry: InstructionEntry
) -> bool:
    paid = entry.instruction
    if paid.kind == "adjustment":
        rules, wins = pit.opening_rules(entry), pit.paid_before(entry)
        if _in_base(pit, rules, entry, abs(paid.amount)) >= scope.large_win:
            return True
    elif paid.revision:
        rules, wins = round_rules_of(recorded), filter(None, (entry, pit.replaced_by(entry)))
    elif paid.hold and pit.postings[paid.id].account.of == "win":
        rules, wins = pit.opening_rules(entry), pit.paid_before(entry)
    else:
        return False
    return any(_is_large(pit, scope, rules, each) for each in wins)


def _win(pit: ReportedPit, paid: Instruction) -> Row:
    unit = pit.unit(paid.currency)
    return {
        "table": paid.table,
        "round": paid.round,
        "operator": paid.operator,
        "player": paid.player,
        "kind": paid.kind,
        "currency": unit.name,
        "staked": unit.of(paid.staked),
        "returned": unit.of(paid.returned),
        "won": unit.of(_won(paid)),
        "paid": unit.of(paid.amount),
        "prizes": " ".join(line.prize for line in paid.lines if line.prize) or None,
        **unit.withholding(pit.moved_by(paid)),
        "hold": paid.hold or None,
    }


def _won(paid: Instruction) -> int:
    """Bets that lost are not set against those that won."""
    return sum(max(0, line.returned - line.stake) for line in paid.lines)


def _is_large(pit: ReportedPit, scope: ReportScope, rules: int, entry: InstructionEntry) -> bool:
    if any(line.from_meter is not None for line in entry.instruction.lines):
        return True
    won = _won(entry.instruction)
    return won > 0 and _in_base(pit, rules, entry, won) >= scope.large_win


def _in_base(pit: ReportedPit, rules: int, entry: InstructionEntry, amount: int) -> Fraction:
    """In major units of the base currency, at the multiplier of the round's own rules."""
    currency = pit.reader.rule_set_at(rules).rules.currencies.get(entry.instruction.currency)
    if currency is None:
        raise MisshapenEntry(pit.name, entry.cause, "it pays in a currency not in its rules")
    return Fraction(amount, 10**currency.decimals) / Fraction(currency.multiplier)


def refused_bets(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    for recorded in filter(is_refused_bet, pit.events()):
        entry, bet = recorded.entry, recorded.event
        if isinstance(bet, BetPlaced) and scope.counts(recorded) and scope.shows(bet.operator):
            # All that a refused bet can cause is its refund.
            unit, refunds = pit.unit(bet.currency), recorded.instructions
            yield {
                **scope.times(recorded),
                "entry": entry.seq,
                "table": pit.table_of(entry),
                **bet.model_dump(include={"round", "operator", "player", "bet", "debit"}),
                "code": entry.code,
                "currency": unit.name,
                "amount": unit.of(bet.amount),
                "refunded": unit.of(sum(each.amount for each in refunds)),
                "held": unit.of(sum(each.withheld or 0 for each in refunds)),
                "hold": next((each.hold for each in refunds if each.hold), None),
            }
