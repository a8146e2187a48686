"""Following one pit, for game servers and displays."""

import re
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

from roundproof_engine.controls.control_set import ControlSet
from roundproof_ledger.pit_state import PitEntries, StoredPit
from roundproof_ledger.recorded import control_sets, recorded_events, rule_sets
from roundproof_ledger.store.store import Store
from roundproof_replay.view.pit import pit_view
from roundproof_replay.view.round import RoundViewer
from roundproof_schemas.entries import LinkedEntry
from roundproof_schemas.errors import BadInput, Tampered
from roundproof_schemas.fields import PIT_PATTERN
from roundproof_schemas.views import PitView, RoundView

FOLLOWED_ROUNDS = 256
"""Those asked for last. Each costs only its new entries when it is asked for again."""
WAIT_STEP_SECONDS = 0.02


class LivePit:
    """Every answer takes in all that is committed when it is asked for. For one thread."""

    def __init__(
        self,
        pit: str,
        ledger: str | PathLike[str] | None = None,
        *,
        kafka: str | None = None,
        prefix: str | None = None,
    ) -> None:
        if ledger is not None and kafka is not None:
            raise BadInput("Give one source: a ledger file, or kafka='HOST:PORT'.")
        if not re.fullmatch(PIT_PATTERN, pit):
            raise BadInput("A pit's name is 1 to 64 letters, digits, '.', '_' or '-'.")
        self._pit, self._file, self._tail = pit, Path(ledger or ""), None
        self._closing = ExitStack()
        if ledger is None:
            # Imported here, so that following a file loads no Kafka client.
            from roundproof_client.connection.cluster import Cluster
            from roundproof_client.tails.tail import tail_of

            self._tail = self._closing.enter_context(tail_of(Cluster.at(kafka, prefix), pit))
        self._viewers: OrderedDict[str, RoundViewer] = OrderedDict()
        self._rule_sets = rule_sets(lambda seq: self._entries.entry(seq))
        self._control_sets = control_sets(lambda seq: self._entries.entry(seq))
        with self._now():
            pass  # A wrong path should not wait for the first question.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def view(self) -> PitView:
        """Its rules, limits, ticker and open rounds. A pit with no entries yet has none of them."""
        with self._now() as entries:
            state = entries.state()
            rule_set = self._rule_sets(state.rules) if state.rules else None
            return pit_view(state, rule_set, self._controls(state.controls))

    def open_rounds(self) -> list[RoundView]:
        """Oldest first."""
        with self._now() as entries:
            state = entries.state()
            controls = self._controls(state.controls)
            viewers = filter(None, (self._viewer(entries, each) for each in state.open_rounds))
            return [viewer.view(state.size, controls) for viewer in viewers]

    def round(self, round: str) -> RoundView | None:
        """None if no event has named it. On Kafka, also if it ended long ago."""
        with self._now() as entries:
            if (viewer := self._viewer(entries, round)) is None:
                return None
            return viewer.view(entries.size, self._controls(entries.state().controls))

    def wait(self, after: int, timeout: float) -> bool:
        """Whether the pit has an entry after this `as_of`, waiting that many seconds for one."""
        deadline = time.monotonic() + timeout
        while True:
            with self._now() as entries:
                if entries.size > after or time.monotonic() >= deadline:
                    return entries.size > after
            time.sleep(WAIT_STEP_SECONDS)

    @contextmanager
    def _now(self) -> Iterator[PitEntries]:
        self._entries: PitEntries
        if self._tail:
            self._tail.catch_up()
            self._entries = self._tail
            yield self._entries
        else:
            with Store.reading(self._file) as store:
                self._entries = StoredPit(store, self._pit)
                yield self._entries

    def _controls(self, seq: int | None) -> ControlSet | None:
        return self._control_sets(seq) if seq else None

    def _viewer(self, entries: PitEntries, round_id: str) -> RoundViewer | None:
        if (last := entries.last_of(round_id)) is None:
            return None
        viewer = self._viewers.pop(round_id, None)  # After an error it would be half updated.
        viewer = viewer or RoundViewer(self._pit, round_id, self._rule_sets)
        new = list(self._walk_back(entries, round_id, last, viewer.state.links.last))
        for recorded in recorded_events(reversed(new)):
            viewer.take(recorded)
        self._viewers[round_id] = viewer
        if len(self._viewers) > FOLLOWED_ROUNDS:
            self._viewers.popitem(last=False)
        return viewer

    def _walk_back(
        self, entries: PitEntries, round_id: str, seq: int | None, known: int | None
    ) -> Iterator[LinkedEntry]:
        while seq != known:
            entry = entries.entry(seq) if seq else None
            if (
                not isinstance(entry, LinkedEntry)
                or entry.round != round_id
                or (entry.prev or 0) >= entry.seq
            ):
                raise Tampered(None, None, f"The entries of round {round_id} do not link up.")
            yield entry
            seq = entry.prev
