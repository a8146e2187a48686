"""A pit's jackpot, with what moved it, and its rule sets."""

from datetime import timedelta
from functools import partial

from roundproof_replay.periods import Period
from roundproof_services.console.visible.jackpot import Movement, VisibleJackpot
from roundproof_services.console.visible.pit import VisiblePit
from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25
MOST_READ = 200
"""For one page, of which many may be voids that moved nothing."""
RULE_SETS = 10
"""Few, since the return of a progressive bet that is new takes a while to work out."""
RANGES = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24, "all": None}
"""In hours."""


def jackpot(visit: Visit) -> Page:
    pit = visit.ledger.pit(visit.text("pit"))
    chosen, period = _range(visit, pit.jackpot)
    listed = period and visit.unless_damaged(partial(_movements, visit, pit.jackpot, period))
    moves, older = listed or (None, None)
    meter = visit.unless_damaged(pit.meter)
    values = {
        "pit": pit.name,
        "has_rules": pit.has_rules,
        "meter": meter,
        "unit": (meter["currency"], meter["decimals"]) if meter else _unit(visit, pit),
        "ranges": list(RANGES),
        "chosen": chosen,
        "chart": period
        and visit.unless_damaged(partial(pit.jackpot.chart, period, with_marks=True)),
        "moves": moves,
        "older": older,
    }
    return Page("pits/jackpot.html", values)


def rules(visit: Visit) -> Page:
    pit, before, say = visit.ledger.pit(visit.text("pit")), visit.number("before"), visit.say
    seqs, terms = pit.terms.rule_sets(before, RULE_SETS + 1), pit.terms
    values = {
        "pit": pit.name,
        "has_rules": pit.has_rules,
        "in_force": None if before else visit.unless_damaged(lambda: terms.rules_in_force(say)),
        "changes": [
            (seq, visit.unless_damaged(partial(terms.change_of_rules, seq, say)))
            for seq in seqs[:RULE_SETS]
        ],
        "older": seqs[RULE_SETS - 1] if seqs[RULE_SETS:] else None,
    }
    return Page("pits/rules.html", values)


def _unit(visit: Visit, pit: VisiblePit) -> tuple[str, int] | None:
    """By the rules, so that a meter that cannot be read does not hide its history."""
    rules = visit.unless_damaged(pit.terms.rules)
    return (rules.base_currency, rules.currencies[rules.base_currency].decimals) if rules else None


def _range(visit: Visit, jackpot: VisibleJackpot) -> tuple[str | None, Period | None]:
    """Dates that were typed come before a range that was chosen."""
    chosen, period = visit.fields.choice("range", RANGES) or "all", visit.fields.period()
    if period.is_bounded:
        return None, period
    if not (hours := RANGES[chosen]):
        return chosen, period
    return chosen, visit.unless_damaged(partial(jackpot.last, timedelta(hours=hours)))


def _movements(
    visit: Visit, jackpot: VisibleJackpot, period: Period
) -> tuple[list[tuple[int, Movement | None]], int | None]:
    """A page of them, with None for a damaged one, and where the next page starts."""
    span, before = jackpot.span(period), visit.number("before")
    seqs = jackpot.movements(range(span.start, min(span.stop, before or span.stop)), MOST_READ + 1)
    moves: list[tuple[int, Movement | None]] = []
    for count, seq in enumerate(seqs):
        if len(moves) == PAGE or count == MOST_READ:
            return moves, seqs[count - 1]
        if visit.unless_damaged(partial(jackpot.is_listed, seq)) is not False:
            moves.append((seq, visit.unless_damaged(partial(jackpot.movement, seq, visit.say))))
    return moves, None


ROUTES = {"/jackpot": Route(jackpot, is_live=True), "/rules": Route(rules)}
