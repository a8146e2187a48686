"""The committed entries that a person must hear of.

Every approved event raises an alarm. Without controls its names are only typed, and with them a key
may have been stolen.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import value_of
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import EventEntry, InstructionEntry, JackpotEntry, MalformedEntry
from roundproof_schemas.events import (
    Approval,
    CardsCorrected,
    CardsDealt,
    ControlsPublished,
    Deal,
    HoldResolved,
    JackpotAdjusted,
    PlayerAdjusted,
    RulesPublished,
)
from roundproof_services.alarms import Alarm, raise_alarm
from roundproof_services.worker.arrivals import misdating
from roundproof_services.worker.monitoring.holds import NAMED_HOLDS, hold_in_words
from roundproof_services.worker.tally import Tally


def raise_alarms_for(tally: Tally, store: Store) -> None:
    for recorded in tally.approved:
        _approved(recorded, store)
    _strays(tally.forwarded, tally.without_pit)
    _new_pits(tally.of_new_pits)
    _not_authorised(tally.not_authorised)
    _holds_begun(tally.holds_begun)


def _approved(recorded: RecordedEvent, store: Store) -> None:
    entry, event = recorded.entry, recorded.event
    amounts: Counter[str] = Counter()
    for result in recorded.results:
        if isinstance(result, InstructionEntry):
            amounts[result.instruction.currency] += result.instruction.amount
        elif isinstance(result, JackpotEntry):
            house = value_of(result.after.house) - value_of(result.before.house)
            amounts[result.currency] += house // SCALE
    total = ", ".join(f"{amount} {code}" for code, amount in amounts.items()) or "0"
    alarm, what = _described(recorded, f"{total} (minor units)", store)
    dated = f" It is dated {gap}." if (gap := misdating(entry, event.at)) else ""
    if isinstance(event, Approval):
        raise_alarm(
            alarm,
            f"Pit {event.pit} {what}.{dated} Requested by {event.requested_by}, "
            f"approved by {event.approved_by}: {event.reason}",
            pit=event.pit,
            seq=entry.seq,
            amounts=dict(amounts),
            requested_by=event.requested_by,
            approved_by=event.approved_by,
        )


def _described(recorded: RecordedEvent, total: str, store: Store) -> tuple[Alarm, str]:
    entry, event = recorded.entry, recorded.event
    if isinstance(event, RulesPublished):
        return "rules_changed", f"has new rules; the house paid into the jackpot {total}"
    if isinstance(event, ControlsPublished):
        officers = ", ".join(officer.name for officer in event.controls.officers)
        return "controls_changed", f"has new controls, whose officers are {officers}"
    if isinstance(event, HoldResolved):
        done = "released" if event.action == "release" else "forfeited"
        whose = f"{event.operator}/{event.player} in round {event.round}"
        return "hold_resolved", f"{done} hold {event.hold} of {whose}; wallets change by {total}"
    if isinstance(event, JackpotAdjusted):
        moved = f"moved its meter by {event.meter} and reserve by {event.reserve}"
        return "jackpot_adjusted", f"{moved}; the house paid {total}"
    if isinstance(event, PlayerAdjusted):
        who = f"{event.operator}/{event.player}"
        return "player_adjusted", f"adjusted {who} in round {event.round} by {total}"
    round_id, money = entry.round, f"wallets change by {total}"
    cards = f" to {_cards(event.changes)}" if isinstance(event, CardsCorrected) else ""
    if not recorded.revision:
        return "open_round_amended", f"corrected the cards of open round {round_id}{cards}"
    if recorded.revision.revision > 1:
        what = f"amended closed round {round_id} ({event.type}{cards})"
        return "closed_round_amended", f"{what}; {money}"
    on_table = _cards(_deals_before(entry, store)) or "no cards"
    return "open_round_amended", f"voided open round {round_id}, which had {on_table}; {money}"


def _deals_before(entry: EventEntry, store: Store) -> Iterator[Deal]:
    """Back to the round's opening. What was refused before that may be in volumes."""
    if not (head := store.head(entry.pit)):
        return
    opened, table = store.opened_in(head, entry.round or ""), []
    for earlier in store.walk_back(head, entry.round, entry.prev_table, "prev_table"):
        table.append(earlier)
        if earlier.seq == opened:
            break
    for event in (
        each.event for each in recorded_events(table[::-1]) if each.entry.verdict == "accepted"
    ):
        if isinstance(event, CardsDealt):
            yield event
        elif isinstance(event, CardsCorrected):
            yield from event.changes


def _cards(deals: Iterable[Deal]) -> str:
    latest = {f"seat {deal.seat}" if deal.to == "seat" else deal.to: deal.cards for deal in deals}
    return ", ".join(" ".join([place, *cards]) for place, cards in latest.items())


def _strays(forwarded: Counter[str], kept: list[MalformedEntry]) -> None:
    for pit, count in forwarded.items():
        message = (
            f"{count} records of pit {pit} came on another pit's partition and were forwarded. "
            "Its publishers should key by pit and partition by murmur2."
        )
        raise_alarm("forwarded_record", message, times=count, pit=pit)
    if kept:
        message = (
            f"{len(kept)} records are kept in the ledger {kept[0].pit}, the first as entry "
            f"{kept[0].seq}: {kept[0].reason}."
        )
        raise_alarm("record_without_pit", message, times=len(kept))


def _new_pits(kept: list[MalformedEntry]) -> None:
    if kept:
        message = (
            f"{len(kept)} records would have started a pit. They are kept in the ledger "
            f"{kept[0].pit}, the first as entry {kept[0].seq}: {kept[0].reason}."
        )
        raise_alarm("new_pit_refused", message, times=len(kept))


def _not_authorised(refused: list[EventEntry]) -> None:
    """Anyone can cause these, so a pit has one line for each transaction."""
    for pit, count in Counter(entry.pit for entry in refused).items():
        first = next(entry for entry in refused if entry.pit == pit)
        of_round = f" of round {first.round}" if first.round else ""
        message = (
            f"Pit {pit} refused {count} events that lacked the signatures which its controls "
            f"demand. The first is entry {first.seq}, a {first.type}{of_round}."
        )
        raise_alarm("not_authorised", message, times=count, pit=pit, seq=first.seq)


def _holds_begun(begun: list[InstructionEntry]) -> None:
    """Wins come first, so that a stranger's refunds cannot crowd them out."""
    for entry in sorted(begun, key=lambda each: not each.instruction.revision)[:NAMED_HOLDS]:
        message = f"Pit {entry.pit} withholds {hold_in_words(entry.instruction)}."
        raise_alarm("hold_begun", message, pit=entry.pit, seq=entry.seq, hold=entry.instruction.id)
    if (more := len(begun) - NAMED_HOLDS) > 0:
        message = f"{more} more holds began; `roundproof holds list` gives them all."
        raise_alarm("hold_begun", message, times=more)
