"""The entries that are known to be damaged, and the slow pass that finds those damaged later."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from roundproof_analysis.anomalies.damage import (
    Damage,
    bare_head,
    checked_rows,
    claimed_in,
    stored_bytes,
)
from roundproof_ledger.errors import DamagedIndex, MisshapenEntry
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.database import plain_errors
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.older import kept_of_older, let_go_of
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.large import LargeDict
from roundproof_ledger.store.temporary.round_lists import RoundFile, RoundList
from roundproof_schemas.errors import RoundproofError, Tampered
from roundproof_services.console.alarms.board import Alarm, DamagedEntry

NAMED_ENTRIES = 20
"""Of each pit. The rest are counted, and their rounds are listed."""


@dataclass(slots=True)
class PitDamage:
    rounds: RoundList
    count: int = 0
    first: list[tuple[DamagedEntry, bytes]] = field(default_factory=list)


class DamagedEntries:
    def __init__(self) -> None:
        self._file, self._known = RoundFile(), LargeDict()
        self._pits: dict[str, PitDamage] = {}

    def close(self) -> None:
        self._known.close()

    def alarms(self) -> Iterator[Alarm]:
        for pit, damage in self._pits.items():
            entries, details = tuple(each for each, _ in damage.first), {"entries": damage.count}
            yield Alarm("entry_damaged", pit, (), "", details, "", (), damage.rounds, entries)

    def add(self, store: Store, pit: str, seq: int, error: Tampered) -> None:
        if self._known.get((pit, seq)) is None:
            data = stored_bytes(store, pit, seq)
            round_id, player = claimed_in(data, "round"), _player_of(store, pit, data)
            if isinstance(error, MisshapenEntry):
                self._keep(pit, DamagedEntry(seq, "misshapen", round_id, player), data)
            else:
                entry = DamagedEntry(seq, "changed" if data else "missing", round_id, player)
                self._keep(pit, entry, data)

    def after_repairs(self, store: Store) -> "DamagedEntries | None":
        """If an entry has changed again, those that certainly have not."""
        named = [(pit, *each) for pit, damage in self._pits.items() for each in damage.first]
        same = [each for each in named if stored_bytes(store, each[0], each[1].seq) == each[2]]
        if same == named:
            return None
        kept = DamagedEntries()
        for each in same:
            kept._keep(*each)
        return kept

    def _keep(self, pit: str, entry: DamagedEntry, data: bytes) -> None:
        self._known.put((pit, entry.seq))
        damage = self._pits.setdefault(pit, PitDamage(self._file.new_list(pit)))
        damage.count += 1
        damage.first = sorted([*damage.first, (entry, data)])[:NAMED_ENTRIES]
        if entry.round:
            damage.rounds = damage.rounds.adding([entry.round])


def _player_of(store: Store, pit: str, data: bytes) -> str | None:
    """The name may be just what was changed, so the player's previous entry is asked first."""
    if link := re.search(rb'"prev_player":(\d{1,18})', data):
        with suppress(RoundproofError):
            if owner := owner_of(store.entry(bare_head(store, pit), int(link[1]))):
                return "/".join(owner)
    event = (claimed_in(data, "text") or "").encode() or data
    operator, player = claimed_in(event, "operator"), claimed_in(event, "player")
    return f"{operator}/{player}" if operator and player else None


def _damage_among_kept(store: Store, head: Head) -> Iterator[Damage]:
    for seq in kept_of_older(store, head.pit):
        try:
            store.entry(head, seq)
        except Tampered as error:
            yield Damage(head.pit, error)


class HashPass:
    """Once over every entry that the file has now, a few at a time. It reads no volume."""

    def __init__(self, store: Store) -> None:
        self._left = dict.fromkeys([*store.pits(), *store.pits("pits")], 1)

    @property
    def is_finished(self) -> bool:
        return not self._left

    def step(self, store: Store, entries: int) -> Iterator[Damage]:
        for pit in list(self._left):
            start = self._left.pop(pit)
            try:
                with plain_errors(store.path):
                    head = bare_head(store, pit)
                    yield from _damage_among_kept(store, head) if start == 1 else ()
                    start = max(start, let_go_of(store, pit) + 1)
                    seq = start - 1
                    rows = list(islice(checked_rows(store, head, start), entries))
                    for seq, data in rows:  # noqa: B007
                        if isinstance(data, Tampered):
                            yield Damage(pit, data)
                    if seq < head.size:
                        self._left[pit] = seq + 1
                    elif next(store.entries(pit, head.size + 1), None):
                        raise DamagedIndex("pits", pit)
                    entries -= len(rows)
            except RoundproofError as error:
                yield Damage(pit, error)
            if entries <= 0:
                return
