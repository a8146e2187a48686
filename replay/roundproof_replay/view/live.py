"""Following one pit, for game servers and displays."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

from roundproof_ledger.pit_state import Prefix, StoredPit
from roundproof_ledger.store.store import Store
from roundproof_replay.view.followed import Followed
from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import PIT_PATTERN
from roundproof_schemas.views import PitView, RoundView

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
        self._followed: Followed | None = None
        self._seen: Prefix | None = None
        self._is_closed = False
        with ExitStack() as opened:
            if ledger is None:
                # Imported here, so that following a file loads no Kafka client.
                from roundproof_client.connection.cluster import Cluster
                from roundproof_client.tails.tail import tail_of

                self._tail = opened.enter_context(tail_of(Cluster.at(kafka, prefix), pit))
            with self._now():  # A wrong source should not wait for the first question.
                self._closing = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed, self._followed, self._tail = True, None, None
        self._closing.close()

    def view(self) -> PitView:
        """Its rules, limits, ticker and open rounds. A pit with no entries yet has none of them."""
        with self._now() as followed:
            return followed.pit()

    def open_rounds(self) -> list[RoundView]:
        """Oldest first."""
        with self._now() as followed:
            return followed.rounds()

    def round(self, round: str) -> RoundView | None:
        """None if no event has named it. On Kafka, also if it ended long ago."""
        with self._now() as followed:
            return next(iter(followed.rounds([round])), None)

    def wait(self, after: int, timeout: float) -> bool:
        """Whether the pit has an entry after this `as_of`, waiting that many seconds for one."""
        deadline = time.monotonic() + timeout
        while True:
            with self._now() as followed:
                if followed.entries.size > after or time.monotonic() >= deadline:
                    return followed.entries.size > after
            time.sleep(WAIT_STEP_SECONDS)

    @contextmanager
    def _now(self) -> Iterator[Followed]:
        if self._is_closed:
            raise BadInput("This LivePit is closed.")
        if self._tail:
            self._tail.catch_up()
            self._followed = self._followed or Followed(self._pit, self._tail)
            yield self._followed
            return
        with Store.reading(self._file) as store:
            stored = StoredPit(store, self._pit)
            if self._followed is None or not stored.starts_with(self._seen):  # Another file.
                self._followed = Followed(self._pit, stored)
            self._followed.entries, self._seen = stored, stored.whole
            yield self._followed
