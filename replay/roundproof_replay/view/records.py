"""The view of a round that has been read from a ledger or from evidence."""

from roundproof_replay.rounds.cuts import whole_until
from roundproof_replay.rounds.record import RoundRecord, controls_named
from roundproof_replay.view.round import RoundViewer, Shown
from roundproof_schemas.views import RoundView


def view_of(record: RoundRecord, shown: Shown = lambda _: True) -> RoundView:
    """The record should have been verified. One player's ends where their own entries do."""
    viewer, last = RoundViewer(record.pit, record.round, record.rule_sets), whole_until(record)
    for recorded in record.events:
        if recorded.entry.seq <= last:
            viewer.take(recorded)
    controls = max(record.controls_history or controls_named(record.entries), default=None)
    view = viewer.view(last, record.control_sets(controls) if controls else None, shown)
    # One player's entries cannot show that nobody else is waiting for cards.
    return view.model_copy(update={"can_close": False}) if record.only else view
