"""Where records become entries: decide, write the decision down, and apply it."""

import random
import secrets
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from roundproof_engine.apply import StatedPosition, start_from
from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_ledger import entry_builder
from roundproof_ledger.codec import jackpot_in
from roundproof_ledger.engines import ENGINES, engine_of
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.first_controls import Roots, check_first_controls
from roundproof_ledger.recorded import (
    RecordedEvent,
    RecordedRound,
    RuleSets,
    recorded_events,
    rule_sets,
)
from roundproof_ledger.round_cache import RoundCache
from roundproof_ledger.round_links import RoundLinks
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.spill import LoadedRound, RoundKey
from roundproof_schemas.entries import Arrival, Entry, EventEntry, Origin, SourcePartition
from roundproof_schemas.events import Event, player_of, round_of

MAX_PITS_IN_MEMORY = 10_000
MAX_HELD_ENTRIES = 20_000
"""While a round is loaded. The rest of a longer one is read twice."""


@dataclass(slots=True)
class _LoadedPit:
    head: Head
    pit: Pit
    links: RoundLinks
    rule_sets: RuleSets


class LedgerWriter:
    """Appends to a store's open transaction. After any error, both must be thrown away."""

    def __init__(
        self, store: Store, source: SourcePartition | None = None, roots: Roots | None = None
    ) -> None:
        """First controls need the signature of one of `roots`, if those are given."""
        self._roots = roots
        self._store = store
        self._source = source
        self._pits: dict[str, _LoadedPit] = {}
        self._rounds = RoundCache()

    def state_of(self, pit: str) -> Pit:
        """To look at. A pit that is new is started."""
        return self._pit(pit).pit

    def has_pit(self, pit: str) -> bool:
        return pit in self._pits or self._store.head(pit) is not None

    def peek(self, pit: str) -> Pit:
        """As `state_of`, but a pit that is new is not started."""
        return self.state_of(pit) if self.has_pit(pit) else Pit(pit)

    def check_version(self, event: Event, text: bytes) -> None:
        """Raises `MalformedEvent` if its pit cannot take this version 2 event. Starts no pit."""
        pit = self.peek(event.pit)
        if pit.controls is None:
            check_first_controls(pit, event, text, self._roots)

    def holds_round(self, pit: str, round_id: str | None) -> bool:
        key = pit, round_id or ""
        return key in self._rounds.open or round_id is None or key in self._rounds

    def load_round_of(self, event: Event) -> Iterator[None]:
        """Bring it into memory in short steps. Otherwise `record` does so in one long one."""
        of_pit, key = self._pit(event.pit), (event.pit, round_of(event) or "")
        yield from self._rounds.make_room()
        if self._rounds.restore(key, of_pit.rule_sets):
            return
        if last := self._store.last_of(of_pit.head, key[1]):
            yield from self._load_round(of_pit, key, last)
        else:
            self._rounds.keep(key, LoadedRound(Round(key[1]), RoundLinks(key[1]), was_loaded=False))

    def record(self, event: Event, text: bytes, origin: Origin | None = None) -> EventEntry:
        """`event` is from `parse_event`. If `check_version` raises, nothing has been written."""
        if is_signed := event.v != 1:
            self.check_version(event, text)
        pit_id, round_id, player = event.pit, round_of(event), player_of(event)
        of_pit = self._pits.get(pit_id) or self._pit(pit_id)
        head, pit, round, links = of_pit.head, of_pit.pit, None, of_pit.links
        if round_id:
            key = pit_id, round_id
            held_open = self._rounds.open.get(key)
            loaded = held_open or self._take_round(event, key)
            round, links = loaded.round, loaded.links
        engine, seq = ENGINES[2 if is_signed or pit.controls else 1], head.size + 1
        decision = engine.decide(pit, round, event, text, engine.parse)
        entry = entry_builder.event_entry(
            pit, links, seq, engine.version, event, player, text, decision, origin
        )
        self._store.append(head, entry)
        links.add(seq, player)
        if entry.caused:
            results = entry_builder.result_entries(pit, round, links, entry, event, decision)
            for result in results:
                self._store.append(head, result)
            links.add_results(results)
        engine.apply(pit, round, event, text, decision, seq)
        if round_id:
            loaded.text_bytes += len(text)
            if decision.revision or not held_open:
                self._rounds.keep(key, loaded)
        return entry

    def record_malformed(
        self,
        pit: str,
        reason: str,
        kept: KeptRecord,
        origin: Origin,
        *,
        is_of_a_new_pit: bool = False,
    ) -> None:
        """A stray ledger keeps those of a new pit, which only a worker with roots refuses."""
        of_pit = self._pit(pit)
        engine = 2 if is_of_a_new_pit else engine_of(of_pit.pit).version
        place = of_pit.pit, of_pit.head.size + 1, engine
        self._store.append(of_pit.head, entry_builder.malformed_entry(*place, reason, kept, origin))

    def record_forward(self, stray_ledger: str, arrival: Arrival, to_pit: str, home: int) -> None:
        head = self._pit(stray_ledger).head
        place = stray_ledger, head.size + 1
        self._store.append(head, entry_builder.forward_entry(*place, arrival, to_pit, home))

    def start_pit(self, pit: str, secret: bytes, source: SourcePartition | None) -> Head:
        head = self._store.start_pit(pit, secret)
        self._store.append(head, entry_builder.genesis_entry(pit, secret, source))
        return head

    def _pit(self, pit: str) -> _LoadedPit:
        if pit not in self._pits:
            if len(self._pits) >= MAX_PITS_IN_MEMORY:
                self._forget_some_pits()
            head = self._store.head(pit) or self.start_pit(
                pit, secrets.token_bytes(32), self._source
            )
            self._pits[pit] = self._load_pit(head)
        return self._pits[pit]

    def _load_pit(self, head: Head) -> _LoadedPit:
        head.check_whole()
        pit, links = Pit(head.pit), RoundLinks(None)
        if last := self._store.last_of(head, ""):
            links.add(last, None)
        kept = [  # Anyone can send any number of the others.
            entry
            for entry in self._store.walk_back(head, None, last, "prev")
            if not isinstance(entry, EventEntry) or RecordedEvent(entry).has_effect
        ]
        for each in recorded_events(reversed(kept)):
            entry, text = each.entry, each.entry.text.encode()
            ENGINES[entry.engine].apply(pit, None, each.event, text, each.decision, entry.seq)
        jackpot = jackpot_in(head.jackpot).checked(pit.bounds) if head.jackpot else None
        start_from(pit, None, StatedPosition(pit.rule_set, jackpot, head.wallet_seqs))
        return _LoadedPit(head, pit, links, rule_sets(partial(self._store.entry, head)))

    def _forget_some_pits(self) -> None:
        """At random: pits take turns, so the one that was used longest ago is often the next."""
        for pit in random.sample(list(self._pits), 1 + len(self._pits) // 100):
            del self._pits[pit]
            self._store.forget_head(pit)

    def _take_round(self, event: Event, key: RoundKey) -> LoadedRound:
        while not (loaded := self._rounds.take(key)):
            deque(self.load_round_of(event), maxlen=0)
        return loaded

    def _load_round(self, of_pit: _LoadedPit, key: RoundKey, last: int) -> Iterator[None]:
        """Links lead back from the last entry, and state is built up from the first."""
        store, head, round_id = self._store, of_pit.head, key[1]
        found: list[Entry | int] = []
        for entry in store.walk_back(head, round_id, last, "prev"):
            found.append(entry if len(found) < MAX_HELD_ENTRIES else entry.seq)
            yield
        state = RecordedRound(head.pit, round_id, of_pit.rule_sets)
        loaded = LoadedRound(state.round, state.links, was_loaded=True)
        entries = (
            store.entry(head, each) if isinstance(each, int) else each for each in found[::-1]
        )
        for recorded in recorded_events(entries):
            state.take(recorded)
            loaded.text_bytes += len(recorded.entry.text) * recorded.has_effect
            yield
        self._rounds.keep(key, loaded)
