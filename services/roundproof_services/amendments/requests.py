"""A request: signed events in a file, one on each line, on their way to a further signer."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from roundproof_ledger.files.events import BadEvent, reading_events
from roundproof_ledger.files.text import name_of
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.amendments import Amendments, Route, Trial, amendments_at


@contextmanager
def trying_request(route: Route, file: Path) -> Iterator[tuple[Amendments, list[Trial]]]:
    events, texts = [], []
    try:
        with reading_events(file, as_is=True) as batches:
            for event, text in chain.from_iterable(batches):
                if event.v == 1:
                    raise BadInput(
                        f"{name_of(file)} is no request: it has an unsigned {event.type}."
                    )
                events.append(event)
                texts.append(text)
    except BadEvent as error:
        raise BadInput(
            f"{error.problem} It is no request, or was changed after it was signed."
        ) from None
    if not events:
        raise BadInput(f"{name_of(file)} holds no request.")
    pits = {event.pit for event in events}
    may_start = events[0].type == "controls_published"
    only = pits.pop() if len(pits) == 1 else None
    with amendments_at(route, only, may_start=may_start) as amendments:
        yield amendments, [amendments.try_request(text) for text in dict.fromkeys(texts)]


def request_lines(tried: list[Trial]) -> list[bytes]:
    return [trial.recorded.entry.text.encode() + b"\n" for trial in tried]
