"""The committed entries that a person must hear of.

The names in an approval are not authenticated, so every approved event that moves money, or
changes how money moves, raises an alarm.
"""

from collections import Counter

from roundproof_engine.jackpot import SCALE
from roundproof_ledger.seals import Entry, jackpot_in
from roundproof_schemas.events import Approval, JackpotAdjusted, PlayerAdjusted, RulesPublished
from roundproof_schemas.parsing import parse_event
from roundproof_services.alarms import Alarm, raise_alarm

_APPROVED = {
    "rules_published",
    "jackpot_adjusted",
    "player_adjusted",
    "round_voided",
    "cards_corrected",
}


def raise_alarms_for(entries: list[Entry], *, has_strays: bool) -> Counter[str]:
    """Gives how many stray records were forwarded, and how many kept."""
    for place, entry in enumerate(entries):
        if entry.get("type") in _APPROVED and entry["caused"]:
            _approved(entry, entries[place + 1 : place + 1 + entry["caused"]])
    return _strays(entries) if has_strays else Counter()


def _approved(entry: Entry, results: list[Entry]) -> None:
    event = parse_event(entry["text"].encode())
    amounts: Counter[str] = Counter()
    for result in results:
        if result["kind"] == "instruction":
            amounts[result["instruction"]["currency"]] += result["instruction"]["amount"]
        elif result["kind"] == "jackpot":
            house = jackpot_in(result["after"]).house - jackpot_in(result["before"]).house
            amounts[result["currency"]] += house // SCALE
    alarm: Alarm
    if isinstance(event, RulesPublished):
        alarm, what = "rules_changed", "has new rules; the house paid into the jackpot"
    elif isinstance(event, JackpotAdjusted):
        alarm = "jackpot_adjusted"
        what = f"moved its meter by {event.meter} and reserve by {event.reserve}; the house paid"
    elif isinstance(event, PlayerAdjusted):
        alarm = "player_adjusted"
        what = f"adjusted {event.operator}/{event.player} in round {event.round} by"
    elif results[0]["revision"] > 1:
        alarm = "closed_round_amended"
        what = f"amended closed round {entry['round']} ({event.type}); wallets change by"
    else:
        return
    if isinstance(event, Approval):
        total = ", ".join(f"{amount} {code}" for code, amount in amounts.items()) or "0"
        raise_alarm(
            alarm,
            f"Pit {event.pit} {what} {total} (minor units). Requested by {event.requested_by}, "
            f"approved by {event.approved_by}: {event.reason}",
            pit=event.pit,
            seq=entry["seq"],
            amounts=dict(amounts),
            requested_by=event.requested_by,
            approved_by=event.approved_by,
        )


def _strays(entries: list[Entry]) -> Counter[str]:
    forwarded = Counter(entry["to_pit"] for entry in entries if entry["kind"] == "forward")
    kept = [entry for entry in entries if ":" in entry["pit"] and entry["kind"] == "event"]
    for pit, count in forwarded.items():
        message = (
            f"{count} records of pit {pit} came on another pit's partition and were forwarded. "
            "Its publishers should key by pit and partition by murmur2."
        )
        raise_alarm("forwarded_record", message, times=count, pit=pit)
    if kept:
        message = (
            f"{len(kept)} records are kept in the ledger {kept[0]['pit']}, the first as entry "
            f"{kept[0]['seq']}: {kept[0]['reason']}."
        )
        raise_alarm("record_without_pit", message, times=len(kept))
    return Counter(forwarded=forwarded.total(), kept=len(kept))
