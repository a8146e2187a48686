"""Reading a file of events. The parser judges each record, just as it does one from Kafka."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

from roundproof_ledger.files.compression import check_packing
from roundproof_ledger.files.kafka_tools.envelopes import FIRST_FIELD, WEB_CONSOLES
from roundproof_ledger.files.kafka_tools.log_order import Listing, offsets_fall
from roundproof_ledger.files.kafka_tools.topics import EVENT, kind_of
from roundproof_ledger.files.record import BadRecord, Batches, Record, peeked
from roundproof_ledger.files.scanner import Contents, read_records
from roundproof_ledger.files.text import is_regular, name_of, opened
from roundproof_ledger.files.time_order import run_backwards
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.events import Event
from roundproof_schemas.parsing import MAX_EVENT_BYTES, TOO_LARGE, parse_event

Parsed = tuple[Event, bytes]
EventBatches = Generator[list[Parsed], None, None]
Notify = Callable[[str], None]

_EVENTS = Contents(
    # The usual file, in which each line is one object with none inside it.
    re.compile(rb'(?:\{(?:"v"|(?!%b))[^{}\r\n]*+\}\r?\n)++' % FIRST_FIELD),
    MAX_EVENT_BYTES,
    TOO_LARGE,
)
_REORDERED = (
    "The records are not listed in the order of their offsets, and are taken in that order."
)
_MOST_MALFORMED = 100


class BadEvent(BadInput):
    """A run of events stops at `place`. The `taken` events before it were handed over."""

    def __init__(self, place: str, error: Exception | str, taken: int) -> None:
        cause = str(error) if str(error).endswith("?") else f"{error}."
        events = "1 event was" if taken == 1 else f"{taken} events were"
        self.problem = f"{place}: {cause}"
        super().__init__(
            f"{self.problem} {events} taken before it; running this again after the fix is safe."
        )


class NotTaken(Exception):
    """Thrown into the batches, for an event of the last one that its pit finds malformed."""

    def __init__(self, place_in_batch: int, fault: MalformedEvent) -> None:
        self.place_in_batch = place_in_batch
        self.fault = fault


@contextmanager
def reading_events(
    path: Path, at_most: int | None = None, as_is: bool = False, notify: Notify = lambda _: None
) -> Iterator[EventBatches]:
    """Events in batches, as they arrive. All before a bad one are given before it is raised.

    A batch of fewer than `at_most`, even an empty one, ends what has arrived so far. A regular
    file that should not be taken at all is refused on entry; a pipe is not waited on until read.
    """
    name = name_of(path)
    with opened(path) as stream, ExitStack() as stack:
        try:
            if is_file := is_regular(stream):
                check_packing(stream)
            if as_is:
                batches = read_records(stream, _EVENTS)
            elif is_file:
                batches = _from_file(stream, name, stack, notify)
            else:
                batches = _from_pipe(stream, stack, notify)
        except BadRecord as fault:
            raise BadEvent(fault.place_in(name), fault, taken=0) from None
        yield _parsed(batches, name, at_most)


def _from_file(file: BufferedIOBase, name: str, stack: ExitStack, notify: Notify) -> Batches:
    start = file.tell()

    def from_the_start() -> Batches:
        file.seek(start)
        return read_records(file, _EVENTS)

    first, batches = peeked(from_the_start())
    if not first or first[0].offset is None:
        _refuse_if_backwards(batches, name)
        return from_the_start()
    listing = Listing(stack, batches)
    _refuse_if_backwards(listing.in_log_order(), name)
    return _announced(listing, notify)


def _from_pipe(pipe: BufferedIOBase, stack: ExitStack, notify: Notify) -> Batches:
    """A consumer prints in log order, and may never stop. Any other listing is a finished one."""
    first, batches = peeked(read_records(pipe, _EVENTS))
    if first and (first[0].tool in WEB_CONSOLES or offsets_fall(first)):
        batches = _announced(Listing(stack, batches), notify)
    yield from batches


def _announced(listing: Listing, notify: Notify) -> Batches:
    if listing.is_reordered:
        notify(_REORDERED)
    return listing.in_log_order()


def _refuse_if_backwards(batches: Batches, name: str) -> None:
    if run_backwards(_well_formed(batches)):
        raise BadInput(
            f"{name}: its times run backwards, so it seems to list the newest event first. In "
            "that order its bets would be refused and refunded for good, so nothing was taken. "
            "List the oldest event first, or give --as-is to take the file as it is."
        )


def _well_formed(batches: Batches) -> Iterator[Event]:
    """What is wrong with the others is said later, when the reading for use comes to them."""
    malformed = 0
    with suppress(BadRecord):
        for record in chain.from_iterable(batches):
            try:
                yield parse_event(record.value)
            except MalformedEvent:
                if (malformed := malformed + 1) == _MOST_MALFORMED:
                    return


def _parsed(batches: Batches, name: str, at_most: int | None) -> EventBatches:
    taken = 0
    try:
        for records in batches:
            step = at_most or len(records) + 1
            for start in range(0, len(records) + 1, step):
                batch: list[Parsed] = []
                try:
                    for record in (some := records[start : start + step]):
                        batch.append((parse_event(record.value), record.value))
                except MalformedEvent as fault:
                    yield from _given(batch, some, name, taken)
                    raise _bad_event(name, record, fault, taken + len(batch)) from None
                yield from _given(batch, some, name, taken)
                taken += len(batch)
    except BadRecord as fault:
        raise BadEvent(fault.place_in(name), fault, taken) from None


def _given(batch: list[Parsed], records: list[Record], name: str, taken: int) -> EventBatches:
    try:
        yield batch
    except NotTaken as refusal:
        place = refusal.place_in_batch
        raise _bad_event(name, records[place], refusal.fault, taken + place) from None


def _bad_event(name: str, record: Record, fault: MalformedEvent, taken: int) -> BadEvent:
    """Names the event's first line, and the field's if the event is spread over several."""
    place, kind = f"{name}, {record.place}", kind_of(record.value)
    if kind and kind != EVENT:
        return BadEvent(place, f"it is {kind}, and not an event", taken)
    field = (fault.field or "").partition(".")[0].encode()
    below = record.value.count(b"\n", 0, max(0, record.value.find(b'"%b"' % field)))
    if field and below and record.offset is None:
        place += f" (the field is on line {record.line + below})"
    return BadEvent(place, fault, taken)
