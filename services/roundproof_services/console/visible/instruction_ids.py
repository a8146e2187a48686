"""Instructions by their ids, under which the file does not index them.

So the console keeps eight bytes for each: a few digits of its id, and where it lies. Ids are
hashes, so those digits spread evenly. Whoever asks reads the entries, and so checks the whole id.
Volumes index their own, so nothing is kept of those.
"""

import logging
import threading
from array import array
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from roundproof_analysis.search.damage import DAMAGE, readable_head
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.older import let_go_of, older_instructions_like
from roundproof_ledger.store.search.queries import instruction_ids
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.opening.place import LedgerPlace

STEP = 20_000
"""Entries that are read at a time. A request takes one step itself, and leaves more to a thread."""
_SEQ_BITS, _TAG_BITS = 40, 20


@dataclass(slots=True)
class _PitIds:
    let_go: int
    as_of: int
    last_entry: bytes = b""
    """To notice a file that was replaced by one with another history."""
    buckets: "defaultdict[int, array[int]]" = field(
        default_factory=partial(defaultdict, partial(array, "q"))
    )

    def let_go_up_to(self, seq: int) -> None:
        self.let_go = seq
        for bucket, places in self.buckets.items():
            self.buckets[bucket] = array("q", (it for it in places if it % (1 << _SEQ_BITS) > seq))


class InstructionIds:
    def __init__(self, place: LedgerPlace) -> None:
        self._place = place
        self._pits: dict[tuple[str, bytes], _PitIds] = {}
        self._reading, self._building = threading.Lock(), threading.Lock()

    def seqs_of(self, store: Store, head: Head, instruction_id: str) -> tuple[list[int], bool]:
        """The entries that may be it, and whether all of the pit has been indexed."""
        bucket, tag = divmod(int(instruction_id[:8], 16), 1 << _TAG_BITS)
        with self._reading:
            is_whole = self._step(store, head)
            places = list(self._pits[head.pit, head.secret].buckets.get(bucket, ()))
        if not is_whole:
            self.build_in_background()
        older = older_instructions_like(store, head.pit, instruction_id)
        seqs = (each % (1 << _SEQ_BITS) for each in places if each >> _SEQ_BITS == tag)
        return older + [seq for seq in seqs if seq <= head.size], is_whole

    def build_in_background(self) -> None:
        if self._building.acquire(blocking=False):
            threading.Thread(target=self._build, name="instruction-ids", daemon=True).start()

    def _build(self) -> None:
        """The file is opened for each step, since a long read would keep its log from shrinking."""
        try:
            is_whole = False
            while not is_whole:
                is_whole = True
                with self._place.reading() as store:
                    for pit in store.pits():
                        with suppress(*DAMAGE), self._reading:  # A search of that pit says so.
                            is_whole &= self._step(store, readable_head(store, pit))
        except RoundproofError as error:  # The next search for an id starts it again.
            logging.getLogger("roundproof.console").warning("%s", error)
        finally:
            self._building.release()

    def _step(self, store: Store, head: Head) -> bool:
        ids, let_go = self._pits.get((head.pit, head.secret)), let_go_of(store, head.pit)
        if (
            ids is None
            or not ids.let_go <= let_go < ids.as_of
            or (ids.as_of <= head.size and _entry_at(store, head, ids.as_of) != ids.last_entry)
        ):
            ids = self._pits[head.pit, head.secret] = _PitIds(let_go, as_of=let_go)
        elif ids.let_go < let_go:
            ids.let_go_up_to(let_go)
        if ids.as_of < (until := min(head.size, ids.as_of + STEP)):
            for seq, digits in list(instruction_ids(store, head.pit, ids.as_of, until)):
                with suppress(ValueError):  # It was damaged.
                    bucket, tag = divmod(int(digits[:8], 16), 1 << _TAG_BITS)
                    ids.buckets[bucket].append(tag << _SEQ_BITS | seq)
            ids.as_of, ids.last_entry = until, _entry_at(store, head, until)
        return ids.as_of >= head.size


def _entry_at(store: Store, head: Head, seq: int) -> bytes:
    with suppress(*DAMAGE):
        return store.data(head.pit, seq)
    return b""
