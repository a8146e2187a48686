"""A statement as a file: a heading, its lines, and an ending that shows if any was lost.

The ending's hash is of the lines as we spell them, so it survives an editor or a JSON tool. It is
no signature: whoever can change a statement can hash it again.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from roundproof_analysis.statements.lines import InstructionLine, Line, StakeLine
from roundproof_ledger.codec import MAX_ENTRY_BYTES
from roundproof_ledger.files.record import BadRecord, Record
from roundproof_ledger.files.scanner import Contents, read_records
from roundproof_ledger.files.text import opened
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_schemas.fields import utc_text
from roundproof_schemas.instructions import UtcText

FORMAT = "roundproof-statement"
_CONTENTS = Contents(
    re.compile(rb'(?:\{"type":.*+(?:(?<=\})|(?<=\}\r))\n)++'),
    MAX_ENTRY_BYTES,
    "it is too long to be a line of a statement",
)


class Heading(Struct, tag="statement", forbid_unknown_fields=True):
    format: Literal["roundproof-statement"]
    v: int
    operator: str
    pit: str | None
    start: UtcText | None
    end: UtcText | None
    grace: int
    """Lines this many seconds outside the period are given too, since a wallet's clock differs."""

    @property
    def period(self) -> Period:
        return Period(self.start or Period().start, self.end or Period().end)

    @property
    def given(self) -> Period:
        return widened(self.period, timedelta(seconds=self.grace))


class Ending(Struct, tag="end", forbid_unknown_fields=True):
    lines: int
    sha256: str


_encode = msgspec.json.Encoder(order="deterministic").encode
_line_in = msgspec.json.Decoder(Line | Heading | Ending).decode


def heading_for(operator: str, pit: str | None, period: Period, grace: int) -> Heading:
    start, end = period.start or None, None if period.end == Period().end else period.end
    return Heading("roundproof-statement", 1, operator, pit, start, end, grace)


def statement_bytes(heading: Heading, lines: Iterable[Line]) -> Iterator[bytes]:
    given = heading.given
    kept = (
        each
        for each in lines
        if not isinstance(each, StakeLine | InstructionLine) or each.at in given
    )
    digest, count = sha256(), 0
    for data in map(_encode, chain([heading], kept)):
        digest.update(data)
        count += 1
        yield data
    yield _encode(Ending(count, digest.hexdigest()))


def is_statement(path: Path) -> bool:
    if path.is_file():
        with opened(path) as stream, suppress(BadRecord):
            first = next(chain.from_iterable(read_records(stream, _CONTENTS)), None)
            return first is not None and f'"{FORMAT}"'.encode() in first.value
    return False


@contextmanager
def reading_statement(path: Path) -> Iterator[tuple[Heading, Iterator[Line]]]:
    """No line may be relied on until the last has been read."""
    with opened(path) as stream:
        try:
            records = chain.from_iterable(read_records(stream, _CONTENTS))
            heading = _heading_in(next(records), path)
            yield heading, _checked(heading, records, path)
        except BadRecord as fault:
            raise BadInput(f"{fault.place_in(str(path))}: {fault}.") from None


def _heading_in(record: Record, path: Path) -> Heading:
    with suppress(ValueError, AttributeError, TypeError):
        if msgspec.json.decode(record.value).get("v") > 1:
            raise Unfinished(f"{path} is a statement of a newer format: upgrade Roundproof.")
    if not isinstance(heading := _decoded(record, path), Heading):
        raise BadInput(f"{path} does not start as a statement does.")
    return heading


def _checked(heading: Heading, records: Iterator[Record], path: Path) -> Iterator[Line]:
    digest = sha256(_encode(heading))
    for count, record in enumerate(records, 1):
        line = _decoded(record, path)
        if isinstance(line, Heading | Ending):
            if line != Ending(count, digest.hexdigest()) or next(records, None):
                raise BadInput(f"{path} has been changed, or joined to another. Ask for it again.")
            return
        digest.update(_encode(line))
        yield line
    raise Unfinished(f"{path} is cut short: a statement's last line says how many it has.")


def _decoded(record: Record, path: Path) -> Line | Heading | Ending:
    try:
        line: Line | Heading | Ending = _line_in(record.value)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}, {record.place}: it is no line of a statement: {error}.") from None
    return line


def widened(period: Period, by: timedelta) -> Period:
    end = None if period.end == Period().end else period.end
    return Period(_moved(period.start, -by) or "", _moved(end, by) or Period().end)


def _moved(at: str | None, by: timedelta) -> str | None:
    with suppress(OverflowError):
        return at and utc_text(datetime.fromisoformat(at) + by)
    return None
