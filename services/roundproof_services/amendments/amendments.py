"""Where an approved event is tried out, and then recorded: in a ledger file, or through Kafka.

The trial is the real writer on a transaction that is not committed, so it cannot differ from what
the engine would do. On a file the same transaction is then committed. A request that lacks
signatures is tried as if it had them, and is never recorded.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from roundproof_client.sources import Copy, source_at
from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.pit import Pit
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.embedded import embedded_store
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.signing import signed
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.overlay import writable_on
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search.index import CASE
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.writer import LedgerWriter
from roundproof_replay.findings import CheckVerdict
from roundproof_replay.rounds.replay import replay_in
from roundproof_schemas import entry_models
from roundproof_schemas.display import PRIVATE_KEY
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.errors import BadInput, BrokenInvariant, MalformedEvent
from roundproof_schemas.events import APPROVED_TYPES, Approval, Event, round_of
from roundproof_schemas.parsing import event_bytes, parse_event
from roundproof_schemas.signed.events import SignedEvent
from roundproof_services.amendments.signatures import Standing, as_if_signed, standing_of

_NOT_OF_THE_CASE = {"at", "v", "origin", "under", "signatures"}


class Route(NamedTuple):
    """Where the ledger is, and what we bring to it."""

    place: Path | str
    prefix: str | None = None
    signers: Sequence[Signer] = ()
    only_reads: bool = False
    """The request will go to a file, so any copy of the ledger will do."""
    progress: Progress = lambda _: None
    copy: Copy | None = None
    """Of the topic at `place`, so that only its tail is read."""

    @property
    def has_no_ledger(self) -> bool:
        place = self.place
        return isinstance(place, Path) and not (place.exists() or is_location(place))


class Answer(NamedTuple):
    """What became of an approved event, or would."""

    pit: str
    round: str | None
    seq: int
    verdict: str
    code: str | None
    reason: str | None = None


@dataclass(slots=True)
class Trial:
    recorded: RecordedEvent
    pit: Pit
    rule_set_before: RuleSet | None
    controls_before: ControlSet | None
    is_repeat: bool = False
    """The case was decided before. `recorded` is from then, and nothing is sent."""
    standing: Standing = field(default_factory=lambda: Standing([], []))
    replay_before: CheckVerdict | None = None
    """Of its round, if it resolves a hold."""

    @property
    def answer(self) -> Answer:
        return _answer_in(self.recorded.entry)


class Amendments:
    def __init__(self, store: Store, route: Route) -> None:
        self.store = store
        self._writer = LedgerWriter(store)
        self._route = route
        self._replays: dict[tuple[str, str], CheckVerdict] = {}
        self._voided: dict[tuple[str, int], str | None] = {}
        """The round, by pit and `seq`. A case of many rounds would read each void for each."""

    def try_out(self, case: str, fields: dict[str, Any]) -> Trial:
        """A new event, which is signed if its pit has controls or it brings the first."""
        if not case.strip():
            raise BadInput("The case must not be blank.")
        if any(map(PRIVATE_KEY.search, [case, *(fields[name] for name in Approval.model_fields)])):
            raise BadInput("A private key must never go into the ledger. Give its file as --key.")
        route, pit = self._route, self._writer.peek(fields["pit"])
        stamp: dict[str, Any] = {"v": 1, "id": CASE + case, "at": datetime.now(UTC)}
        if controls := pit.controls:
            stamp |= {"v": 2, "origin": controls.origin, "under": controls.count}
        elif fields["type"] == "controls_published":
            stamp |= {"v": 2, "under": 0}
        if stamp["v"] == 2 and not route.signers:
            raise BadInput(
                f"Under controls, pit {pit.id} takes no typed name. Sign with --key FILE, and give "
                "--out FILE to pass the request to the second officer."
            )
        if stamp["v"] == 1 and (route.signers or route.only_reads):
            raise BadInput(
                f"Pit {pit.id} has no controls, so nothing is signed there: leave out --key and "
                "--out, or publish controls first."
            )
        with _as_bad_input():
            return self.try_request(event_bytes(stamp | fields))

    def try_request(self, text: bytes) -> Trial:
        """With our signatures added."""
        route = self._route
        with _as_bad_input():
            text = signed(text, route.signers) if route.signers else text
            event = parse_event(text)
        pit = self._writer.state_of(event.pit)
        before = pit, pit.rule_set, pit.controls
        if earlier := self._earlier(event):
            return Trial(earlier, *before, is_repeat=True)
        standing, replay = Standing([], []), self._replay_before(event)
        if isinstance(event, SignedEvent):
            ours = {str(each.verifier) for each in route.signers}
            needs_root = route.only_reads or not isinstance(route.place, Path)
            standing = standing_of(pit.controls, event, ours, needs_root=needs_root)
            event = as_if_signed(pit.controls, event) if standing.needs else event
        with _as_bad_input():
            self._writer.record(event, text)
        (recorded,) = recorded_events(self.store.take_new().entries)
        return Trial(recorded, *before, standing=standing, replay_before=replay)

    def record(self, tried: list[Trial]) -> list[Answer]:
        """Each one's verdict. Through Kafka, play has gone on since, so it may differ."""
        place, prefix = self._route.place, self._route.prefix
        if self._route.only_reads or any(trial.standing.needs for trial in tried):
            raise BrokenInvariant("A request that is not ready was about to be recorded.")
        if isinstance(place, Path):
            self.store.commit()
            return [trial.answer for trial in tried]
        # Imported here, so that amending a file loads no Kafka client.
        from roundproof_client.publisher import Publisher
        from roundproof_client.verdicts import VerdictReader

        with (
            VerdictReader(place, prefix=prefix) as verdicts,
            Publisher(place, prefix=prefix) as publisher,
        ):
            receipts = publisher.publish_all(trial.recorded.entry.text for trial in tried)
            return [_answer_in(verdicts.verdict_of(each)) for each in receipts]

    def _replay_before(self, event: Event) -> CheckVerdict | None:
        if event.type != "hold_resolved" or not (head := self.store.head(event.pit)):
            return None
        key = event.pit, event.round
        if key not in self._replays and self.store.last_of(head, event.round):
            self._replays[key] = replay_in(self.store, head, event.round).verdict
        return self._replays.get(key)

    def _earlier(self, event: Event) -> RecordedEvent | None:
        reader, round_id = PitReader(self.store, event.pit), round_of(event)
        voided = self._voided if event.type == "round_voided" else {}
        for seq in self.store.case_entries(event.pit, event.id):
            if voided.get((event.pit, seq), round_id) != round_id:
                continue
            earlier = next(reader.events(seq))
            if not earlier.has_effect:
                continue
            first = earlier.entry
            if first.type == event.type == "round_voided":
                voided[event.pit, seq] = first.round
                if first.round != round_id:
                    continue  # One case may void many rounds.
            if first.type not in APPROVED_TYPES and first.round != round_id:
                continue  # Anyone can send that, and it does not keep this id from being paid.
            if _details(earlier.event) != _details(event):
                raise BadInput(
                    f"Case {event.id.removeprefix(CASE)} was {earlier.entry.verdict} as entry "
                    f"{seq} of pit {event.pit}, with other details. Nothing more was done: this "
                    "needs a new case."
                )
            return earlier
        return None


def _details(event: Event) -> dict[str, Any]:
    return {name: value for name, value in event if name not in _NOT_OF_THE_CASE}


def _answer_in(entry: EventEntry | entry_models.EventEntry) -> Answer:
    reason = entry.reason if isinstance(entry, entry_models.EventEntry) else None
    return Answer(entry.pit, entry.round, entry.seq, entry.verdict, entry.code, reason)


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except MalformedEvent as error:
        raise BadInput(f"That cannot be done: {error}.") from None


@contextmanager
def amendments_at(
    route: Route, pit: str | None, *, may_start: bool = False
) -> Iterator[Amendments]:
    """With `may_start`, a ledger file that does not exist is a new one."""
    place, is_new = route.place, route.has_no_ledger
    if is_new and not may_start:
        raise BadInput(f"There is no ledger file at {place}.")
    with ExitStack() as stack:
        if isinstance(place, Path) and not route.only_reads:
            store = stack.enter_context(embedded_store(place))
        elif is_new:
            store = stack.enter_context(Store.scratch())
        else:
            source = source_at(place, route.prefix, route.progress, route.copy)
            store = writable_on(stack, source.open(stack, pit), pit, route.progress)
        store.make_searchable()
        yield Amendments(store, route)
