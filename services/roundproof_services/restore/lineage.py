"""Which entries were written after an earlier restore. A wallet's position may predate them.

A restore adds no entry, so it shows only as a break in a pit's offsets. A pit that was idle for a
while afterwards may have none, and then the time of its neighbours' break stands in.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from roundproof_client.restored.headers import COPY, EARLY_COPY, LATER_COPY, Header
from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_services.restore.sources import PitCopy


class Lineage:
    def __init__(self, pits: Sequence[PitCopy]) -> None:
        births = {each.head.pit: _birthplace(each) for each in pits}
        self._was_restored = len(set(births.values())) > 1
        left_at: dict[str | None, int] = {}
        for each in pits:
            self._was_restored |= each.first_break is not None
            if each.first_break and (time := _arrival(each, each.first_break)) > 0:
                birthplace = births[each.head.pit]
                left_at[birthplace] = min(time, left_at.get(birthplace, time))
        self._first_later = {
            each.head.pit: _first_later(each, left_at.get(births[each.head.pit])) for each in pits
        }

    def copies_until(self, base: PitVolumes) -> dict[str, dict[str, int]]:
        """By operator: of its instructions in these volumes, the last `seq` under each header."""
        wallets, first_later = base.state.wallets, self._first_later[base.pit]
        kind = self.header_of(base.pit, base.last)[1].decode()
        copies = {operator: {kind: seq} for operator, seq in wallets.items()}
        for operator, last in wallets.items() if first_later <= base.last else ():
            place = partial(_entry_of_instruction, base, operator)
            if early := bisect_left(range(1, last + 1), first_later, key=place):
                copies[operator][EARLY_COPY[1].decode()] = early
            if early == last:
                del copies[operator][kind]
        return copies

    def header_of(self, pit: str, seq: int) -> Header:
        """For the instruction in this entry."""
        if seq >= self._first_later[pit]:
            return LATER_COPY
        return EARLY_COPY if self._was_restored else COPY


def _entry_of_instruction(base: PitVolumes, operator: str, seq: int) -> int:
    if (row := base.row("wallets", operator, seq)) is None:
        raise VolumeDamaged(base.url, f"has an index that lacks instruction {seq} of {operator}")
    return int(row[-1])


def _birthplace(copy: PitCopy) -> str | None:
    source = copy.store.source_of(copy.head.pit)
    return source.topic_ids.get("ledger") if source else None


def _first_later(copy: PitCopy, left_at: int | None) -> float:
    end = copy.first_break or copy.head.size + 1
    if left_at is None:
        return copy.first_break or math.inf
    return bisect_left(range(end), left_at, lo=2, key=partial(_arrival, copy))


def _arrival(copy: PitCopy, seq: int) -> int:
    landing = copy.store.landing_at(copy.head, seq)
    return landing.arrived_ms if landing else 0
