"""The holds that wait for review, and a pit's controls."""

import shlex
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from roundproof_analysis.controls.holds import HoldView
from roundproof_services.console.opening.target import Target
from roundproof_services.console.visible.holds import Waiting
from roundproof_services.console.visible.pit import VisiblePit
from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25
CONTROL_SETS = 10


class ReleaseCommands(NamedTuple):
    """One for each officer. What only they know is left to their shells' variables."""

    first: str
    second: str
    advice: str | None


class ListedHold(NamedTuple):
    hold: HoldView
    why: str | None
    commands: ReleaseCommands | None


def holds(visit: Visit) -> Page:
    pits = _pits(visit, visit.text("pit"))
    waiting = sorted(each for pit in pits.values() for each in _waiting(visit, pit))
    last = max(1, -(-len(waiting) // PAGE))
    # Holds are released while the page is open, so the one asked for may be gone.
    number = min(visit.number("page") or 1, last)
    shown = waiting[(number - 1) * PAGE : number * PAGE]
    listed = [visit.unless_damaged(partial(_listed, visit, pits[each.pit], each)) for each in shown]
    values = {
        "holds": list(filter(None, listed)),
        "totals": _totals(visit, waiting),
        "count": len(waiting),
        "number": number,
        "last": last,
    }
    return Page("pits/holds.html", values)


def longest_waiting(visit: Visit, count: int) -> list[HoldView] | None:
    """In all pits. None if damage may hide some, and no other waits."""
    pits, troubles = _pits(visit, None), visit.troubles
    oldest = sorted(each for pit in pits.values() for each in islice(_waiting(visit, pit), count))
    views = [
        visit.unless_damaged(partial(pits[each.pit].holds.view, each)) for each in oldest[:count]
    ]
    is_whole = visit.troubles == troubles and len(pits) == len(visit.ledger.pit_names())
    return list(filter(None, views)) or ([] if is_whole else None)


def controls(visit: Visit) -> Page:
    pit, before, say = visit.ledger.pit(visit.text("pit")), visit.number("before"), visit.say
    terms, seqs = pit.terms, list[int]()
    rules = visit.unless_damaged(terms.rules)
    # Each set leads to the one before it, so those that are newer than any damage are kept.
    visit.unless_damaged(lambda: seqs.extend(islice(terms.control_sets(before), CONTROL_SETS + 1)))
    values = {
        "pit": pit.name,
        "rules": rules,
        "in_force": visit.unless_damaged(lambda: terms.controls_in_force(rules, say)),
        "changes": [
            (seq, visit.unless_damaged(partial(terms.change_of_controls, seq, rules, say)))
            for seq in seqs[:CONTROL_SETS]
        ],
        "older": seqs[CONTROL_SETS - 1] if seqs[CONTROL_SETS:] else None,
    }
    return Page("pits/controls.html", values)


def _pits(visit: Visit, only: str | None) -> dict[str, VisiblePit]:
    """One with controls and no rules can hold refunds too."""
    names = [only] if only else visit.ledger.pit_names()
    pits = (visit.unless_damaged(partial(visit.ledger.pit, name)) for name in names)
    return {pit.name: pit for pit in pits if pit}


def _waiting(visit: Visit, pit: VisiblePit) -> Iterator[Waiting]:
    operator = visit.ledger.limit.operator_for(visit.text("operator"))
    for row in pit.holds.rows():
        if hold := visit.unless_damaged(partial(pit.holds.waiting, row, operator)):
            yield hold


def _totals(visit: Visit, waiting: list[Waiting]) -> list[tuple[str, int]]:
    """As money, with the number of holds. Pits may give one currency different decimals."""
    amounts, counts = Counter[tuple[str, int | None]](), Counter[tuple[str, int | None]]()
    for hold in waiting:
        unit = hold.currency, hold.decimals
        amounts[unit] += hold.amount
        counts[unit] += 1
    return [
        (visit.say.money(amounts[unit], *unit), counts[unit]) for unit in sorted(counts, key=str)
    ]


def _listed(visit: Visit, pit: VisiblePit, waiting: Waiting) -> ListedHold:
    hold, target = pit.holds.view(waiting), visit.ledger.target()
    why = visit.unless_damaged(lambda: pit.holds.why(hold, visit.say))
    return ListedHold(hold, why, _release_commands(hold, target) if target else None)


def _release_commands(hold: HoldView, target: Target) -> ReleaseCommands:
    row = hold.row
    request = shlex.quote(f"hold-{row.id[:8]}.request")
    return ReleaseCommands(
        f'roundproof holds release {shlex.join([row.id, "--pit", row.pit])} --reason "$REASON" '
        f'--key "$KEY" --approved-by "$APPROVER" --out {request} {target.to_read}',
        f'roundproof approve {request} --key "$KEY" {target.to_write}',
        target.advice,
    )


ROUTES = {"/holds": Route(holds, is_live=True), "/controls": Route(controls)}
