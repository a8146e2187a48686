"""A request: signed events in a file, one on each line, on their way to a further signer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from roundproof_ledger.files.events import BadEvent, reading_events
from roundproof_ledger.files.text import name_of
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import ControlsPublished, Event, round_of
from roundproof_services.amendments.amendments import Amendments, Route, Trial, amendments_at


@contextmanager
def trying_request(route: Route, file: Path) -> Iterator[tuple[Amendments, list[Trial]]]:
    request = _read(file)
    _check_independent(list(request.values()), file)
    pits = {event.pit for event in request.values()}
    may_start = all(isinstance(e, ControlsPublished) and not e.under for e in request.values())
    only = pits.pop() if len(pits) == 1 else None
    with amendments_at(route, only, may_start=may_start) as amendments:
        yield amendments, [amendments.try_request(text) for text in request]


def request_lines(tried: list[Trial]) -> list[bytes]:
    return [trial.recorded.entry.text.encode() + b"\n" for trial in tried]


def check_replaceable(out: Path) -> None:
    """A slip of the hand must not cost a key, a ledger or a file of controls."""
    if out.is_file() and out.stat().st_size:
        try:
            _read(out)
        except BadInput:
            raise BadInput(f"{out} exists and is no request, so it is not overwritten.") from None


def _check_independent(events: list[Event], file: Path) -> None:
    """Each is tried after those before it, and whoever holds the request may never send those."""
    of_pits, cases = Counter(event.pit for event in events), set()
    for event in events:
        if event.type == "controls_published" and of_pits[event.pit] > 1:
            raise BadInput(
                f"{name_of(file)} holds new controls and something more for pit {event.pit}. New "
                "controls cancel every request, so they must be a request of their own."
            )
        may_share_an_id = event.type in ("round_voided", "round_closed")
        case = event.pit, event.id, round_of(event) if may_share_an_id else None
        if case in cases:
            raise BadInput(f"{name_of(file)} holds two requests with the id {event.id}: keep one.")
        cases.add(case)


def _read(file: Path) -> dict[bytes, Event]:
    request = {}
    try:
        with reading_events(file, as_is=True) as batches:
            for event, text in chain.from_iterable(batches):
                if event.v == 1:
                    raise BadInput(f"{name_of(file)} is no request: its {event.type} is unsigned.")
                request[text] = event
    except BadEvent as error:
        raise BadInput(
            f"{error.problem} It is no request, or was changed after it was signed."
        ) from None
    if not request:
        raise BadInput(f"{name_of(file)} holds no request.")
    return request
