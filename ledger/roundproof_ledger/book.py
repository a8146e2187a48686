"""Where records become entries: decide, write it down, and take in what was written."""

import secrets
from functools import partial

from roundproof_ledger import drafts
from roundproof_ledger.head import Head
from roundproof_ledger.recent import RecentRounds
from roundproof_ledger.rule_sets import rule_sets
from roundproof_ledger.seals import Entry, seal
from roundproof_ledger.store import Store
from roundproof_ledger.trail import Trail, round_of
from roundproof_schemas.events import Event

Sealed = tuple[Entry, bytes]
MAX_PITS_IN_MEMORY = 2_000


class Book:
    """Appends to a store's open transaction. After any error, both must be thrown away."""

    def __init__(self, store: Store, source: Entry | None = None) -> None:
        self._store = store
        self._source = source
        self._pits: dict[str, tuple[Head, Trail]] = {}
        self._rounds = RecentRounds()
        self._written: list[Sealed] = []

    def take_written(self) -> list[Sealed]:
        """The entries since this was last called, in order."""
        written, self._written = self._written, []
        return written

    def record(self, event: Event, text: bytes, origin: Entry | None = None) -> Entry:
        head, trail = self._pits.get(event.pit) or self._load_pit(event.pit)
        held_open = None
        if round_id := round_of(event):
            held_open = self._rounds.open.get((event.pit, round_id))
            trail = held_open or self._load_round(head, trail, round_id)
        decision = trail.decide(event, text)
        seq = head.size + 1
        entry = drafts.of_event(trail, seq, event, text, decision)
        results = drafts.of_results(trail, seq, event, decision) if entry["caused"] else ()
        if origin:
            entry.update(origin)
        self._append(head, entry)
        trail.take_event(entry, event, text)
        for result in results:
            self._append(head, result)
            trail.take_result(result)
        if round_id and (decision.revision or not held_open):
            self._rounds.keep((event.pit, round_id), trail)
        return entry

    def record_malformed(self, pit: str, reason: str, kept: Entry) -> None:
        """`kept` is the record's bytes and its origin, as fields."""
        head, _ = self._pits.get(pit) or self._load_pit(pit)
        self._append(head, drafts.of_malformed(head.pit, head.size + 1, reason, kept))

    def record_forward(self, stray_ledger: str, fields: Entry) -> None:
        head, _ = self._pits.get(stray_ledger) or self._load_pit(stray_ledger)
        self._append(head, drafts.start(stray_ledger, head.size + 1, "forward") | fields)

    def start_pit(self, pit: str, secret: bytes, source: Entry | None) -> Head:
        head = self._store.start_pit(pit, secret)
        genesis = drafts.start(pit, 1, "genesis") | {"secret": secret.hex(), "source": source}
        self._append(head, genesis)
        return head

    def _append(self, head: Head, entry: Entry) -> None:
        data, leaf = seal(entry, head.secret)
        self._store.append(head, entry, data, leaf)
        self._written.append((entry, data))

    def _load_pit(self, pit: str) -> tuple[Head, Trail]:
        if len(self._pits) >= MAX_PITS_IN_MEMORY:
            self._pits, self._rounds = {}, RecentRounds()
            self._store.forget_heads()
        head = self._store.head(pit) or self.start_pit(pit, secrets.token_bytes(32), self._source)
        head.check_whole()
        trail = Trail(head.pit, None, rule_sets(partial(self._store.entry, head)))
        for entry in self._store.trail(head, None):
            trail.take(entry)
        if head.pit.terms:
            head.pit.jackpot.checked(head.pit.bounds)
        self._pits[pit] = head, trail
        return head, trail

    def _load_round(self, head: Head, of_pit: Trail, round_id: str) -> Trail:
        if trail := self._rounds.take_finished((head.pit.id, round_id)):
            return trail
        trail = Trail(head.pit, round_id, of_pit.rule_sets)
        for entry in self._store.trail(head, round_id):
            trail.take(entry)
        return trail
