"""The volumes that the watch could not read and went on without, until they are mended."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from roundproof_analysis.anomalies.pit_monitor import MOST_OPEN_ROUNDS
from roundproof_ledger.errors import VolumeDamaged, VolumeMissing, VolumeTrouble
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.alarms.board import Alarm

NAMED_FILES = 20
"""Of each pit. The watch is blind with one, so more would only hide the other alarms."""
RETRY_SECONDS = 10.0


class _Gap(NamedTuple):
    seq: int | None
    """An entry that will show when it is mended. Without one, it stays until a restart."""
    alarm: Alarm


class Gaps:
    def __init__(self) -> None:
        self._pits: dict[str, dict[str, _Gap]] = {}
        self._tried_at = time.monotonic()

    def alarms(self) -> Iterator[Alarm]:
        return (gap.alarm for gaps in self._pits.values() for gap in gaps.values())

    def pass_over(self, store: Store, pit: str, start: int, end: int | None) -> int | None:
        """Gives the last `seq` of the first volume that fails among these entries, if one does."""
        if not (older := store.volumes_of(pit)):
            return None
        try:
            for seq, _ in older.entries(start, end):
                start = seq + 1
        except (VolumeDamaged, VolumeMissing) as fault:
            self.add(pit, start, fault)
            with suppress(VolumeTrouble):
                rest, volume = range(start, older.last + 1), older.volume_with(start)
                return start - 1 + bisect_right(rest, volume, key=older.volume_with)
            return older.last
        return None

    def try_openings(self, store: Store, pit: str) -> None:
        """A round that was left open may lie in a volume that is otherwise never read."""
        if store.has_every_round or not (head := store.head(pit)):
            return
        for round_id in store.open_rounds(pit)[:MOST_OPEN_ROUNDS]:
            seq = store.opened_in(head, round_id) or 1
            try:
                store.data(pit, seq)
            except (VolumeDamaged, VolumeMissing) as fault:
                self.add(pit, seq, fault)

    def has_been_mended(self, store: Store) -> bool:
        """Any of them."""
        if time.monotonic() - self._tried_at < RETRY_SECONDS:
            return False
        self._tried_at = time.monotonic()
        for pit, gaps in self._pits.items():
            for seq in filter(None, (gap.seq for gap in gaps.values())):
                with suppress(RoundproofError):
                    if older := store.volumes_of(pit):
                        older.data(seq)
                    return True
        return False

    def add(self, pit: str, seq: int | None, fault: VolumeDamaged | VolumeMissing) -> None:
        gaps = self._pits.setdefault(pit, {})
        if len(gaps) < NAMED_FILES and (seq or fault.url not in gaps):
            gaps[fault.url] = _Gap(seq, alarm_of(fault, pit))


def alarm_of(fault: VolumeDamaged | VolumeMissing, pit: str | None) -> Alarm:
    cause = "volume_missing" if isinstance(fault, VolumeMissing) else "volume_damaged"
    details = {"error": f"a file of the volumes of pit {pit} cannot be used", "file": fault.url}
    return Alarm("ledger_unreadable", pit, (fault.url,), cause, {**details})
