"""What can still be said of a round that failed its check. None of it changes the verdict."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from roundproof_engine.round import PlayerKey
from roundproof_ledger.codec import decode_at
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.findings import Finding
from roundproof_replay.rounds.record import (
    RoundRecord,
    controls_named,
    recheck,
    rules_named,
    with_terms,
)
from roundproof_schemas.entries import LinkedEntry
from roundproof_schemas.errors import Tampered, Unfinished


@dataclass
class Salvage:
    record: RoundRecord
    """The entries as they now stand, whether or not they match their hashes."""
    findings: list[Finding]
    """From deciding those again."""
    changed: set[int] = field(default_factory=set)
    """Entries that do not match their hashes."""
    unproved: set[int] = field(default_factory=set)
    """Entries that a trusted checkpoint should prove, and does not."""

    @cached_property
    def in_doubt(self) -> set[int]:
        return self.changed | self.unproved | {each.seq or 0 for each in self.findings}

    @cached_property
    def owners(self) -> dict[int, PlayerKey | None]:
        """By `seq`. An entry that can no longer be read may be anybody's, as the table's are."""
        owners: dict[int, PlayerKey | None] = {}
        for entry in self.record.entries:
            owners[entry.seq] = None
            with suppress(Tampered):
                owners[entry.seq] = owner_of(entry)
        return owners

    @property
    def players(self) -> list[PlayerKey]:
        """An entry in doubt may give any name, so a player must have one that is not."""
        owners = (owner for seq, owner in self.owners.items() if seq not in self.in_doubt)
        return list(dict.fromkeys(filter(None, owners)))

    def part_of(self, player: PlayerKey) -> RoundRecord | None:
        """Their entries and the table's, if those pass the check of one player's evidence."""
        entries = [each for each in self.record.entries if self.owners[each.seq] in (None, player)]
        if self.record.is_evidence or self.in_doubt & {0, *(each.seq for each in entries)}:
            return None
        part = replace(self.record, entries=entries, only=player)
        return None if recheck(part) else part


def salvage(
    store: Store, head: Head, round_id: str, unproved_among: Callable[[list[int]], set[int]]
) -> Salvage | None:
    """None where an entry no longer decodes, or the round's links or rules are broken."""
    entries: list[LinkedEntry] = []
    changed = set()
    with suppress(Tampered, Unfinished):
        seq = store.last_of(head, round_id)
        while seq is not None:
            try:
                entry = store.entry(head, seq)
            except Tampered:
                entry = decode_at(store.data(head.pit, seq), head.pit, seq)
                changed.add(seq)
            if not isinstance(entry, LinkedEntry) or entry.round != round_id:
                return None
            if entry.prev is not None and entry.prev >= seq:
                return None
            entries.append(entry)
            seq = entry.prev
        record = with_terms(store, head, round_id, entries[::-1])
        terms = [*rules_named(entries), *controls_named(entries)]
        unproved = unproved_among([*terms, *(each.seq for each in entries)])
        if unproved.intersection(terms):  # Every entry was decided by them.
            unproved.add(0)
        return Salvage(record, recheck(record), changed, unproved)
    return None
