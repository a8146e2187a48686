"""The alarms at one moment. Requests read a board while the watch makes the next one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import groupby
from typing import Literal, NamedTuple

from roundproof_analysis.anomalies.anomaly import Details
from roundproof_ledger.store.temporary.round_lists import ListedRound, RoundList
from roundproof_services.console.alarms.kinds import POLICIES, STUCK, Policy, Severity
from roundproof_services.console.opening.target import Target

_RANKS = {kind: rank for rank, kind in enumerate(POLICIES)}


class DamagedEntry(NamedTuple):
    seq: int
    fault: Literal["missing", "changed", "misshapen"]
    round: str | None
    player: str | None
    """With the operator before it."""


@dataclass(frozen=True, slots=True)
class Alarm:
    kind: str
    pit: str | None = None
    group: tuple[str, ...] = ()
    phrase: str = ""
    details: Details = field(default_factory=dict)
    """Of its latest sign."""
    at: str = ""
    cards: tuple[str, ...] = ()
    rounds: RoundList | None = None
    entries: tuple[DamagedEntry, ...] = ()
    """The first few."""
    is_under_controls: bool = False

    @property
    def id(self) -> str:
        """The same after a restart, so that a link to it can be sent."""
        return sha256(ascii((self.kind, self.pit, self.group)).encode()).hexdigest()[:12]

    @property
    def policy(self) -> Policy:
        return POLICIES[self.kind]

    @property
    def is_blinding(self) -> bool:
        """While it lasts, other alarms may go unseen."""
        return self.kind in ("entry_damaged", "ledger_unreadable", "watch_failed")

    @property
    def is_of_open_rounds(self) -> bool:
        return self.kind == STUCK

    @property
    def round_count(self) -> int:
        """A round that was left open leaves the list when it ends. Others stay, as voided."""
        if self.rounds is None:
            return 0
        return self.rounds.remaining if self.is_of_open_rounds else self.rounds.total

    @property
    def voided_count(self) -> int:
        return self.round_count - self.rounds.remaining if self.rounds else 0

    @property
    def to_void(self) -> int:
        return self.rounds.remaining if self.rounds and self.policy.is_ended_by_voids else 0

    def listed(self, start: int, size: int) -> list[ListedRound]:
        with_ended = not self.is_of_open_rounds
        return self.rounds.part(start, size, with_ended=with_ended) if self.rounds else []

    def holds_for(self, pit: str, round_id: str) -> bool:
        found = self.rounds.find(round_id) if self.rounds and pit == self.pit else None
        return found is not None and not (found.has_ended and self.policy.is_ended_by_voids)


@dataclass(frozen=True, slots=True)
class AlarmBoard:
    alarms: tuple[Alarm, ...] = ()
    """Worst first."""
    is_reading: bool = True
    """Some pit has not been read to its end."""
    skipped: tuple[tuple[str, int], ...] = ()
    """Each pit whose oldest entries are still to be read, and how many those are."""
    target: Target = field(default_factory=Target)
    version: int = field(default=0, compare=False)

    @property
    def count(self) -> int:
        return len(self.alarms)

    @property
    def is_blind(self) -> bool:
        return any(alarm.is_blinding for alarm in self.alarms)

    @property
    def is_whole(self) -> bool:
        return not (self.is_reading or self.skipped or self.is_blind)

    def by_severity(self) -> list[tuple[Severity, list[Alarm]]]:
        groups = groupby(self.alarms, lambda alarm: alarm.policy.severity)
        return [(severity, list(alarms)) for severity, alarms in groups]

    def find(self, alarm_id: str | None) -> Alarm | None:
        return next((alarm for alarm in self.alarms if alarm.id == alarm_id), None)

    def of_round(self, pit: str, round_id: str) -> list[Alarm]:
        return [alarm for alarm in self.alarms if alarm.holds_for(pit, round_id)]


def worst_first(alarms: Iterable[Alarm]) -> tuple[Alarm, ...]:
    """Within a kind they go by name, so that none moves while somebody is reading it."""
    return tuple(sorted(alarms, key=lambda each: (_RANKS[each.kind], each.pit or "", each.group)))
