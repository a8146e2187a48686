"""Which entries belong to each hour, by either clock, so that a period is read without the rest.

An event is filed under the hour of its own date and under that of its arrival. So one that came a
year late, or bears a wrong date, is found by both.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, json
from pydantic import TypeAdapter

from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.volumes.tables import Row
from roundproof_schemas.entries import Entry, EventEntry
from roundproof_schemas.fields import Instant

HOUR_SECONDS = 3600
JOINED_GAP = 256
"""Spans of one hour with fewer entries between them are one, since a block is read whole."""


class _Dated(Struct):
    at: str


_decode_date = json.Decoder(_Dated).decode
_instant = TypeAdapter[datetime](Instant).validate_python


class Hours:
    def __init__(self) -> None:
        self._spans: dict[int, list[list[int]]] = {}

    def take(self, entry: Entry) -> None:
        if type(entry) is not EventEntry:
            return
        self._file(hour_of(_date_of(entry)), entry)
        arrived_ms = entry.forwarded.arrived_ms if entry.forwarded else entry.arrived_ms
        if arrived_ms and arrived_ms > 0:
            self._file(arrived_ms // 1000 // HOUR_SECONDS, entry)

    def rows(self) -> Iterator[Row]:
        return (("hours", hour, *span) for hour, spans in self._spans.items() for span in spans)

    def _file(self, hour: int, entry: EventEntry) -> None:
        spans, last = self._spans.setdefault(hour, []), entry.seq + entry.caused
        if spans and entry.seq - spans[-1][1] <= JOINED_GAP:
            spans[-1][1] = last
        else:
            spans.append([entry.seq, last])


def hour_of(instant: datetime) -> int:
    """Counted from 1970, in UTC."""
    return int(instant.timestamp()) // HOUR_SECONDS


def _date_of(entry: EventEntry) -> datetime:
    with suppress(ValueError):  # The usual spelling needs no more of the event.
        return _instant(_decode_date(entry.text).at)
    return RecordedEvent(entry).event.at
