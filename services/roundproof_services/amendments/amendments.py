"""Where an approved event is tried out, and then recorded: in a ledger file, or through Kafka.

The trial is the real writer on a transaction that is not committed, so it cannot differ from what
the engine would do. On a file the same transaction is then committed.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from roundproof_client.sources import source_at
from roundproof_engine.pit import Pit
from roundproof_ledger.embedded import embedded_store
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search_index import CASE
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas import entry_models
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.events import Event, RoundVoided, round_of
from roundproof_schemas.parsing import event_bytes


class Answer(NamedTuple):
    """What became of an approved event, or would."""

    pit: str
    round: str | None
    seq: int
    verdict: str
    code: str | None


@dataclass(slots=True)
class Trial:
    recorded: RecordedEvent
    pit: Pit
    is_repeat: bool = False
    """The case was decided before. `recorded` is from then, and nothing is sent."""

    @property
    def answer(self) -> Answer:
        return _answer_in(self.recorded.entry)


class Amendments:
    def __init__(self, store: Store, kafka: str | None, prefix: str | None) -> None:
        self.store = store
        self._writer = LedgerWriter(store)
        self._kafka = kafka
        self._prefix = prefix

    def try_out(self, case: str, fields: dict[str, Any]) -> Trial:
        stamp = {"v": 1, "id": CASE + case, "at": datetime.now(UTC)}
        try:
            text = event_bytes(stamp | fields)
            event = self._writer.engine.parse(text)
        except MalformedEvent as error:
            raise BadInput(f"That cannot be done: {error}.") from None
        pit = self._writer.state_of(event.pit)
        if earlier := self._earlier(event, case):
            return Trial(earlier, pit, is_repeat=True)
        self._writer.record(event, text)
        (recorded,) = recorded_events(self.store.take_new().entries)
        return Trial(recorded, pit)

    def record(self, tried: list[Trial]) -> list[Answer]:
        """Each one's verdict. Through Kafka, play has gone on since, so it may differ."""
        if self._kafka is None:
            self.store.commit()
            return [trial.answer for trial in tried]
        # Imported here, so that amending a file loads no Kafka client.
        from roundproof_client.publisher import Publisher
        from roundproof_client.verdicts import VerdictReader

        with (
            VerdictReader(self._kafka, prefix=self._prefix) as verdicts,
            Publisher(self._kafka, prefix=self._prefix) as publisher,
        ):
            receipts = publisher.publish_all(trial.recorded.entry.text for trial in tried)
            return [_answer_in(verdicts.verdict_of(each)) for each in receipts]

    def _earlier(self, event: Event, case: str) -> RecordedEvent | None:
        reader = PitReader(self.store, event.pit)
        for seq in self.store.case_entries(event.pit, event.id):
            earlier = next(reader.events(seq))
            first = earlier.event
            if round_of(first) != round_of(event) and type(first) is type(event) is RoundVoided:
                continue  # One case may void many rounds.
            if first.__dict__ | {"at": None} != event.__dict__ | {"at": None}:
                raise BadInput(
                    f"Case {case} was {earlier.entry.verdict} as entry {seq} of pit {event.pit}, "
                    "with other details. Nothing more was done: this needs a new case."
                )
            return earlier
        return None


def _answer_in(entry: EventEntry | entry_models.EventEntry) -> Answer:
    return Answer(entry.pit, entry.round, entry.seq, entry.verdict, entry.code)


@contextmanager
def amendments_at(
    place: Path | str, prefix: str | None, pit: str | None, progress: Progress
) -> Iterator[Amendments]:
    with ExitStack() as stack:
        if isinstance(place, Path):
            store = stack.enter_context(embedded_store(place))
            yield Amendments(store, None, None)
        else:
            store = source_at(place, prefix, progress).open(stack, pit)
            store.make_searchable()
            yield Amendments(store, place, prefix)
