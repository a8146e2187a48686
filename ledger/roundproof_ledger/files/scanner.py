"""Finding the records in a file: JSON Lines, one array, or objects spread over many lines.

The scanner only finds where each object starts and ends, and takes off what a Kafka tool has put
around it. It never holds more than one chunk and one record.
"""

import re
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import chain, count

from roundproof_ledger.files.compression import unpacked
from roundproof_ledger.files.kafka_tools.consumer_lines import (
    KCAT_REMARK,
    ConsumerLines,
    value_start,
)
from roundproof_ledger.files.kafka_tools.envelopes import FIRST_FIELD, MAX_ENVELOPE_BYTES, unwrapped
from roundproof_ledger.files.objects import end_of_object, why_it_runs_on
from roundproof_ledger.files.record import BadRecord, Batches, Missing, Record, Unended
from roundproof_ledger.files.text import as_utf8, chunks_of

_GAP = re.compile(rb"(?:[ \t\r\n]++|\xef\xbb\xbf)*+")
_GAP_IN_ARRAY = re.compile(rb"[ \t\r\n,]*+")
_REST_OF_LINE = re.compile(rb"[^\r\n]*+")
_ARRAY_STARTS = re.compile(rb"\[(?!\w)")
"""A line of a Java log starts with a bracket too."""
_ENVELOPE_STARTS = re.compile(rb"\{" + FIRST_FIELD)


@dataclass(frozen=True, slots=True)
class Contents:
    """What a file is expected to hold."""

    plain_lines: re.Pattern[bytes]
    """Matches a run of the usual lines, each one whole value, which need no scanning."""
    max_bytes: int
    too_large: str


def read_records(stream: BufferedIOBase, contents: Contents) -> Batches:
    """As they arrive. All before a bad one are given before it is raised."""
    scanner = _Scanner(contents)
    for chunk in chain(as_utf8(unpacked(chunks_of(stream))), [None]):
        try:
            scanner.scan(chunk)
        except BadRecord:
            yield scanner.found
            raise
        yield scanner.found


class _Scanner:
    def __init__(self, contents: Contents) -> None:
        self.found: list[Record] = []
        self._contents = contents
        self._consumer = ConsumerLines()
        self._buffer = b""
        self._at = self._counted_to = self._feeds = self._returns = self._found_before = 0
        self._at_end = self._has_envelopes = False
        self._place = "start"  # Then "objects", or "array" and "after array".

    def scan(self, chunk: bytes | None) -> None:
        """Finds the records that this chunk completes. None is the end of the file."""
        self._found_before, self.found = self._found_before + len(self.found), []
        text = self._take_rest() + (chunk or b"")
        *interrupted, last = KCAT_REMARK.split(text) if text.find(b"%") >= 0 else [text]
        for piece in interrupted:
            self._scan(piece)
            self._feeds += 1
        self._at_end = chunk is None
        self._scan(last)
        if self._at_end and self._place == "array":
            cause = "the file ends before its array does, so it may be cut short"
            raise Missing(cause, f"line {self._line()}")

    def _scan(self, piece: bytes) -> None:
        self._buffer = self._take_rest() + piece
        while self._step():
            pass

    def _step(self) -> bool:
        """Passes one thing, or says that more must arrive first."""
        buffer, in_array = self._buffer, self._place == "array"
        gap = (_GAP_IN_ARRAY if in_array else _GAP).match(buffer, self._at)
        self._at = at = gap.end() if gap else self._at
        ahead = buffer[at : at + 1]
        if not ahead:
            return False
        if self._place == "after array":
            raise BadRecord(
                "there is more after the end of the file's array", f"line {self._line()}"
            )
        if ahead == b"{":
            self._place = "array" if in_array else "objects"
            starts_line = not in_array and (not at or buffer[at - 1] == ord("\n"))
            return (starts_line and self._take_plain_lines()) or self._take_object()
        if in_array and ahead == b"]":
            # A web console saves a page at a time, so its arrays get joined.
            self._place = "start" if self._has_envelopes else "after array"
        elif self._place == "start" and _ARRAY_STARTS.match(buffer, at):
            if at + 1 == len(buffer) and not self._at_end:
                return False
            self._place = "array"
        else:
            return self._take_line()
        self._at += 1
        return True

    def _take_plain_lines(self) -> bool:
        if plain := self._contents.plain_lines.match(self._buffer, self._at):
            self.found += map(Record, plain[0].splitlines(), count(self._line()))
            self._at = plain.end()
        return bool(plain)

    def _take_object(self) -> bool:
        may_wrap = _ENVELOPE_STARTS.match(self._buffer, self._at)
        end = self._end_of(self._at, MAX_ENVELOPE_BYTES if may_wrap else self._contents.max_bytes)
        if end:
            text, line = self._buffer[self._at : end], self._line()
            record = unwrapped(text, line) if may_wrap else None
            self._has_envelopes = record is not None
            self.found.append(record or Record(text, line))
            self._at = end
        return bool(end)

    def _take_line(self) -> bool:
        """One that does not start with an object: a consumer's remark, or columns and a value."""
        rest = _REST_OF_LINE.match(self._buffer, self._at)
        line, number = rest[0] if rest else b"", self._line()
        is_open = self._at + len(line) == len(self._buffer)
        if is_open and not self._at_end and len(line) <= self._contents.max_bytes:
            return False
        if self._place != "array":
            if self._consumer.is_remark(line, number, self._found_before + len(self.found)):
                self._at += len(line)
                return True
            start = self._at + value_start(line)
            if start > self._at and (record := self._consumer.record(line, number)):
                if end := self._end_of(start, self._contents.max_bytes):
                    record.value = self._buffer[start:end]
                    self.found.append(record)
                    self._at, self._place = end, "objects"
                return bool(end)
        fault = self._consumer.why_no_record(line, number)
        raise Unended(str(fault), f"line {number}", line) if is_open and self._at_end else fault

    def _end_of(self, start: int, max_bytes: int) -> int | None:
        buffer, limit = self._buffer, start + max_bytes
        end, is_full = end_of_object(buffer, start, limit), len(buffer) >= limit
        if not end and (is_full or self._at_end):
            too_large = self._contents.too_large if is_full else None
            raise why_it_runs_on(buffer[start:limit], f"line {self._line()}", too_large)
        return end

    def _take_rest(self) -> bytes:
        self._line()
        rest, self._buffer, self._at, self._counted_to = self._buffer[self._at :], b"", 0, 0
        return rest

    def _line(self) -> int:
        self._feeds += self._buffer.count(b"\n", self._counted_to, self._at)
        self._returns += self._buffer.count(b"\r", self._counted_to, self._at)
        self._counted_to = self._at
        return max(self._feeds, self._returns) + 1
