"""A request: signed events in a file, one on each line, on their way to a further signer."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from roundproof_ledger.files.events import BadEvent, reading_events
from roundproof_ledger.files.text import name_of
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import Event
from roundproof_services.amendments.amendments import Amendments, Route, Trial, amendments_at


@contextmanager
def trying_request(route: Route, file: Path) -> Iterator[tuple[Amendments, list[Trial]]]:
    request = _read(file)
    pits = {event.pit for event in request.values()}
    may_start = any(event.type == "controls_published" for event in request.values())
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
