"""One pit's anomalies, gathered into alarms that last until they are answered or lapse.

Everything is decided event by event, and by the ledger's own times. So it makes no difference
whether the entries were read as they came or all at once after a restart.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store.temporary.round_lists import RoundFile, RoundList
from roundproof_schemas.fields import utc_text
from roundproof_services.console.alarms.board import Alarm
from roundproof_services.console.alarms.kinds import POLICIES, STUCK

CLOCK_ROUNDS = 20
"""The pit's time is the earliest of its last openings, so one wrong date lapses nothing."""
MOST_GROWING = 1_000
_GROWING_KINDS = "card_missing", "cards_carried_over", "many_amendments"
_GROWN_BY = "round_closed", "round_voided", "cards_corrected", "player_adjusted", "jackpot_adjusted"
Key = tuple[str, tuple[str, ...]]


@dataclass(slots=True)
class Group:
    latest: Anomaly
    at: datetime
    rounds: RoundList
    cards: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Growing:
    """An anomaly to which its test adds rounds for as long as the trouble goes on."""

    anomaly: Anomaly
    taken: int
    last: list[str]

    def new_rounds(self) -> list[str]:
        rounds, taken, last = self.anomaly.rounds, self.taken, self.last
        self.taken, self.last = len(rounds), rounds[-1:]
        were_appended = rounds[taken - 1 : taken] == last
        return rounds[taken:] if were_appended else rounds


class PitAlarms:
    def __init__(self, pit: str, file: RoundFile) -> None:
        self._pit, self._file = pit, file
        self._groups: dict[Key, Group] = {}
        self._growing: dict[tuple[object, ...], Growing] = {}
        self._openings: deque[datetime] = deque(maxlen=CLOCK_ROUNDS)
        self._is_under_controls = False

    def alarms(self) -> Iterator[Alarm]:
        for (kind, name), group in self._groups.items():
            details, at = dict(group.latest.details), utc_text(group.at)
            if kind == STUCK:
                details, at = {}, group.rounds.part(0, 1, with_ended=False)[0].since
            cards = tuple(sorted(group.cards) or str(details.get("cards", "")).split())
            facts = group.latest.phrase, details, at, cards, group.rounds
            yield Alarm(kind, self._pit, name, *facts, is_under_controls=self._is_under_controls)

    def add(self, anomaly: Anomaly) -> None:
        at, rounds = datetime.fromisoformat(anomaly.at), anomaly.rounds
        if anomaly.kind in _GROWING_KINDS:
            source = _key_of(anomaly), anomaly.details.get("deck"), anomaly.details.get("card")
            self._take_growth(at)
            self._growing.pop(source, None)
            self._growing[source] = Growing(anomaly, len(rounds), rounds[-1:])
            if len(self._growing) > MOST_GROWING:
                del self._growing[next(iter(self._growing))]
        self._join(anomaly, rounds, at)

    def take(self, recorded: RecordedEvent) -> None:
        entry = recorded.entry
        if entry.verdict != "accepted":
            return
        self._is_under_controls = bool(entry.controls) or entry.type == "controls_published"
        if entry.type == "round_opened":
            self._lapse(recorded.event.at)
        elif entry.type in _GROWN_BY and self._growing:
            self._take_growth(recorded.event.at)
        if entry.type == "round_closed" and entry.round:
            self.end(entry.round)
        elif entry.type == "round_voided" and entry.round:
            self._file.note_void(self._pit, entry.round)
            for key in list(self._groups):
                self._end_in(key, entry.round)

    def end(self, round_id: str) -> None:
        """It is no longer open."""
        if (STUCK, ()) in self._groups:
            self._end_in((STUCK, ()), round_id)

    def _take_growth(self, at: datetime) -> None:
        for source, growing in list(self._growing.items()):
            if len(growing.anomaly.rounds) > growing.taken:
                self._join(growing.anomaly, growing.new_rounds(), at)
                self._growing[source] = self._growing.pop(source)

    def _join(self, anomaly: Anomaly, rounds: list[str], at: datetime) -> None:
        key, details = _key_of(anomaly), anomaly.details
        group = self._groups.get(key) or Group(anomaly, at, self._file.new_list(self._pit))
        group.latest, group.at = anomaly, max(at, group.at)
        group.rounds = group.rounds.adding(rounds, str(details.get("opened", "")))
        if "card" in details:
            group.cards.add(str(details["card"]))
        self._groups[key] = group
        self._drop_if_answered(key)

    def _end_in(self, key: Key, round_id: str) -> None:
        group = self._groups[key]
        group.rounds = group.rounds.ending(round_id)
        self._drop_if_answered(key)

    def _drop_if_answered(self, key: Key) -> None:
        rounds = self._groups[key].rounds
        if POLICIES[key[0]].is_ended_by_voids and rounds.total and not rounds.remaining:
            del self._groups[key]

    def _lapse(self, opened: datetime) -> None:
        self._openings.append(opened)
        if self._groups:
            now = min(self._openings)
            for key, group in list(self._groups.items()):
                if now - group.at > POLICIES[key[0]].lapse:
                    del self._groups[key]


def _key_of(anomaly: Anomaly) -> Key:
    details = dict(anomaly.details)
    details["approver"] = str(details.get("approver", "")).strip().casefold()
    names = POLICIES[anomaly.kind].grouped_by
    return anomaly.kind, tuple(str(details.get(name, "")) for name in names)
