"""An alarm in sentences, and the command that answers it."""

from decimal import ROUND_DOWN, Context, Decimal

from roundproof_analysis.anomalies.anomaly import KINDS, place_in_words
from roundproof_analysis.anomalies.statistics import FALSE_POSITIVES
from roundproof_replay.wording import Words
from roundproof_services.console.alarms.board import Alarm, DamagedEntry
from roundproof_services.console.opening.target import Target

_UNITS = {
    "en": {"large": 10**9, "middle": 10**6, "plain": 1},
    "zh": {"large": 10**8, "middle": 10**4, "plain": 1},
}
_SAID_AS_BY_WATCH = "side_bet_return", "debit_reused", "many_amendments", "late_bets"


def title_of(alarm: Alarm, say: Words) -> str:
    return say(f"{'anomaly' if alarm.kind in KINDS else 'alarm'}_title.{alarm.kind}")


def place_of(alarm: Alarm, say: Words) -> str:
    names = [name for name in alarm.policy.grouped_by if name in alarm.details and name != "bet"]
    parts = [say("alarm_place.pit", name=alarm.pit)] if alarm.pit else []
    return " · ".join(parts + [say(f"alarm_place.{it}", name=alarm.details[it]) for it in names])


def text_of(alarm: Alarm, say: Words) -> str:
    details, where = dict(alarm.details), place_in_words(alarm.details, say)
    if alarm.kind == "ledger_unreadable":
        return say(f"alarm_cause.{alarm.phrase}", file=details.get("file"))
    if alarm.kind == "entry_damaged":
        if alarm.entries[1:]:
            return say("alarm.entries", pit=alarm.pit, **details)
        return entry_in_words(alarm, alarm.entries[0], say)
    if alarm.kind in _SAID_AS_BY_WATCH:
        return say(f"anomaly_text.{alarm.phrase or alarm.kind}", where=where, **details)
    if alarm.kind == "jackpot_wins":
        details["expected"] = f"{Decimal(str(details['expected'])).normalize():,f}"
    if card := str(details.get("card", "")):
        details["card"] = say(f"suit.{card[1]}", rank=card[0].replace("T", "10"))
    several = "_several" if card and alarm.cards[1:] else ""
    return say(f"alarm_text.{alarm.kind}{several}", where=where, **details)


def entry_in_words(alarm: Alarm, entry: DamagedEntry, say: Words) -> str:
    fault = say(f"alarm_entry.{entry.fault}", pit=alarm.pit, seq=entry.seq)
    if not entry.round:
        return fault
    whose = "of_player" if entry.player else "of_round"
    return say(f"alarm_entry.{whose}", fault=fault, round=entry.round, player=entry.player)


def chance_of(alarm: Alarm, say: Words) -> str | None:
    if chance := alarm.details.get("chance"):
        return say("alarm.chance", odds=one_in(float(chance), say))
    if alarm.kind in FALSE_POSITIVES:
        return say("alarm.false_alarm", odds=one_in(FALSE_POSITIVES[alarm.kind], say))
    return say("alarm.fixed_rule") if alarm.kind in KINDS else None


def one_in(chance: float, say: Words) -> str:
    """To two figures, in the language's own units. It is a bound, so the odds are rounded down."""
    times = Context(prec=2, rounding=ROUND_DOWN).divide(1, Decimal(str(chance)))
    name, unit = next(each for each in _UNITS[say.language].items() if times >= each[1])
    return say(f"alarm_odds.{name}", number=(times / unit).normalize())


def ending_of(alarm: Alarm, say: Words) -> str:
    policy = alarm.policy
    if not policy.lapses_after_days:
        return say(f"alarm_end.{alarm.kind}")
    phrase = "alarm_end.voids" if policy.is_ended_by_voids else "alarm_end.time"
    days = policy.lapses_after_days
    return say(phrase, time=say("alarm_end.day" if days == 1 else "alarm_end.days", days=days))


def file_name_of(alarm: Alarm) -> str:
    """With the count, so that the command does not pick up an earlier download."""
    return f"{alarm.kind}-{alarm.id}-{alarm.to_void or alarm.round_count}.jsonl"


def void_command(alarm: Alarm, target: Target) -> str:
    """With variables, so that it is refused if somebody runs it before they are filled in."""
    request = '--requested-by "$REQUESTER"'
    if alarm.is_under_controls:
        request = f'--key "$KEY" --out void-{alarm.id}.json'
    return (
        f"roundproof void --rounds {file_name_of(alarm)} {target.to_write} "
        f'--case "$CASE" --reason "$REASON" --approved-by "$APPROVER" {request}'
    )
