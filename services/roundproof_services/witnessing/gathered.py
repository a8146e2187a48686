"""The cosignatures that have come in, each on its checkpoint. Threads may share them."""

import math
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.notes import signature_line, split_note
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.proofs.witnesses import Cosignature, Witness
from roundproof_ledger.store.cosigned import replace_cosigned
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import Tampered

MOST_KEPT, NEVER_THINNED = 64, 16
"""Of a pit's checkpoints. A volume that is sealed late still finds one near its end."""


class _Seen(NamedTuple):
    checkpoint: Checkpoint
    witnesses: frozenset[Witness]


class Gathered:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._pits: dict[str, dict[int, _Seen]] = defaultdict(dict)
        """By size."""
        self._unsaved: set[str] = set()
        self._lock = threading.Lock()

    def recall(self, store: Store, latest: Checkpoint) -> None:
        """What the file kept under this origin. Anything damaged is asked for again."""
        with suppress(Tampered):
            for kept in Checkpoint.cosigned(store, latest.pit):
                found = self._policy.cosignatures_on(kept) if kept.origin == latest.origin else []
                if found:
                    witnesses = frozenset(each.witness for each in found)
                    self._put(_Seen(_merged(latest, kept), witnesses))

    def add(self, checkpoint: Checkpoint, cosignature: Cosignature) -> None:
        line = signature_line(cosignature.witness.key_name, cosignature.signature)
        earlier, witnesses = self._seen(checkpoint)
        self._put(
            _Seen(replace(earlier, note=earlier.note + line), witnesses | {cosignature.witness})
        )

    def witnesses_of(self, checkpoint: Checkpoint) -> frozenset[Witness]:
        return self._seen(checkpoint).witnesses

    def has_quorum(self, checkpoint: Checkpoint) -> bool:
        return self._policy.is_met_by(self.witnesses_of(checkpoint))

    def with_cosignatures(self, checkpoint: Checkpoint) -> Checkpoint:
        return self._seen(checkpoint).checkpoint

    def worth_keeping(self, pit: str, within: float = math.inf) -> list[Checkpoint]:
        """The newest with its quorum, and each witness's newest, for readers with other policies.

        Smallest first, of those that cover no more entries than `within`.
        """
        with self._lock:
            return self._worth_keeping(pit, within)

    def save(self, store: Store) -> bool:
        """Whether anything was new. The caller commits."""
        with self._lock:
            new = {pit: self._worth_keeping(pit, math.inf) for pit in self._unsaved}
            self._unsaved.clear()
        for pit, checkpoints in new.items():
            replace_cosigned(store.sql, pit, {each.size: each.note for each in checkpoints})
            if latest := Checkpoint.latest(store, pit):
                self.with_cosignatures(latest).keep(store)
        return bool(new)

    def _seen(self, checkpoint: Checkpoint) -> _Seen:
        with self._lock:
            seen = self._pits[checkpoint.pit].get(checkpoint.size)
        is_same = seen and seen.checkpoint.text == checkpoint.text
        return seen if seen and is_same else _Seen(checkpoint, frozenset())

    def _put(self, seen: _Seen) -> None:
        pit = seen.checkpoint.pit
        with self._lock:
            kept = self._pits[pit]
            kept[seen.checkpoint.size] = seen
            self._unsaved.add(pit)
            if len(kept) > MOST_KEPT + len(self._policy.witnesses):
                needed = {each.size for each in self._worth_keeping(pit, math.inf)}
                for size in sorted(kept.keys() - needed)[1:-NEVER_THINNED:2]:
                    del kept[size]

    def _worth_keeping(self, pit: str, within: float) -> list[Checkpoint]:
        found, covered, has_quorum = [], set[Witness](), False
        for size in sorted((size for size in self._pits[pit] if size <= within), reverse=True):
            checkpoint, witnesses = self._pits[pit][size]
            is_first_quorum = not has_quorum and self._policy.is_met_by(witnesses)
            if is_first_quorum or witnesses - covered:
                found.append(checkpoint)
            has_quorum, covered = has_quorum or is_first_quorum, covered | witnesses
        return found[::-1]


def _merged(latest: Checkpoint, kept: Checkpoint) -> Checkpoint:
    """After a change of key, the same text is signed again, and its cosignatures still hold."""
    if latest.text != kept.text:
        return kept
    signatures = dict.fromkeys([*split_note(latest.note)[1], *split_note(kept.note)[1]])
    return replace(kept, note=f"{kept.text}\n" + "".join(signature_line(*s) for s in signatures))
