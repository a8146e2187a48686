"""The lines that kcat and Kafka's console consumer print: columns before a value, and remarks.

Nothing is passed over on a guess, since the text before an event may be there to disown it.
"""

import re

from roundproof_ledger.files.record import BadRecord, Missing, Record
from roundproof_schemas.characters import odd_character_at
from roundproof_schemas.validation_errors import shown

CONSUMER = "a consumer"
NO_VALUE = "it has no value: it is a tombstone, or the tool could not show it"

_KCAT_REMARK = (
    rb"%(?: Reached (?:end of|stop timestamp for) topic | Group [^\s\"]+ rebalanced"
    rb"| Waiting for group rebalance| Auto-selecting Consumer mode"
    # The log of librdkafka, kcat's client, from warnings down. Levels 0 to 3 are failures.
    rb'|[4-7]\|\d{1,19}\.\d{3}\|)[^"{}\r\n]*+'
)
KCAT_REMARK = re.compile(_KCAT_REMARK + rb"\r?\n")
"""kcat buffers records but not remarks, so with `2>&1` a remark lands in the middle of a record.

It is safe to take out anywhere: JSON has `%` only in strings, and no line ends inside a string.
"""
_REMARK = re.compile(
    _KCAT_REMARK + rb"|Option --[\w.-]+ is deprecated [^{]*"
    rb"|The consumer rebalance protocol \(KIP-848\) [^{]*"
    rb'|\[[^]]+\] (?:INFO|WARN) [^"]*\[Consumer clientId=[^"]*'
    # `--timeout-ms`, the usual way to make the console consumer stop, ends with these two lines.
    rb"|\[[^]]+\] ERROR [^{]*terminating consumer process:[^{]*"
    rb"|org\.apache\.kafka\.common\.errors\.TimeoutException(?:: null)?"
    # Java's logging, and a terminal's echo of Ctrl-C.
    rb"|(?:SLF4J(?:\(\w\))?: |log4j:WARN )[^{]*|\^C"
)
_FOOTER = re.compile(rb"(?:\^C)?Processed a total of (\d{1,19}) messages")
_FAILURE = re.compile(rb"% (?:ERROR|FATAL)|%[0-3]\|\d|(?:\w+\.)+\w*Exception\b")

_LABELLED = re.compile(
    rb"(?:(?:(?:CreateTime|LogAppendTime):(?P<timestamp>-?\d{1,18})|NO_TIMESTAMP)\W+)?"
    rb"(?:Partition:(?P<partition>\d{1,10})\W+)?"
    rb"(?:Offset:(?P<offset>\d{1,18})\W+)?"
    rb"(?:(?:(?:Delivery|Epoch):\w+|NO_HEADERS)\W+)*"
)
_SEPARATOR = rb'([^A-Za-z0-9"\[\x80-\xff]{1,8})'
_PIT_FIELD = re.compile(rb'"pit"\s*:\s*"?([\w.:-]+)')
_OTHER_FILES = {
    (b"PK\x03\x04",): "it is a zip archive or a spreadsheet, not JSON",
    (b"SQLi",): "it is an SQLite database; a ledger file goes after --ledger, not gzipped or piped",
    (b"\x1f\x8b",): "it is compressed with gzip inside other data; unpack it first",
    (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "it is compressed, but not with gzip",
    (b"Value,Offset,", b"timestamp,partitionID,"): "it is a CSV export; save the messages as JSON",
}


class ConsumerLines:
    """Remembers what earlier lines have shown: the key separator, and the footers' counts."""

    def __init__(self) -> None:
        self._separators: tuple[bytes, ...] = (b"\t",)
        self._counted = 0

    def is_remark(self, line: bytes, number: int, records: int) -> bool:
        """`records` came before it. More than a footer counts is no fault: files get joined."""
        footer = _FOOTER.fullmatch(line := line.rstrip())
        if not footer:
            return bool(_REMARK.fullmatch(line))
        printed, found, self._counted = int(footer[1]), records - self._counted, records
        if found < printed:
            raise Missing(
                f"the consumer says that it printed {printed:,} messages, "
                f"but the file has only {found:,} of them",
                f"line {number}",
            )
        return True

    def record(self, line: bytes, number: int) -> Record | None:
        """Without its value, which may go on below. None unless a consumer printed the line."""
        columns = line[: value_start(line)]
        labelled = _LABELLED.match(columns)
        if not labelled or not labelled[0]:
            return Record(b"", number, CONSUMER) if self._is_key(columns, line) else None
        timestamp, partition, offset = (int(text) if text else None for text in labelled.groups())
        # Without its partition, an offset says nothing about order.
        offset = None if partition is None else offset
        return Record(b"", number, CONSUMER, partition, offset, timestamp)

    def why_no_record(self, line: bytes, number: int) -> BadRecord:
        place = f"line {number}"
        if _FAILURE.match(line):
            failure = shown(line.decode(errors="replace"))
            return Missing(f"the consumer failed here, so records may be missing: {failure}", place)
        if b"{" not in line and line.removesuffix(b"null").endswith(self._separators):
            return Missing(NO_VALUE, place)
        if other := next(
            (why for magic, why in _OTHER_FILES.items() if line.startswith(magic)), ""
        ):
            return BadRecord(other, place)
        odd = odd_character_at(line)
        return BadRecord(
            "it is not a JSON object" + (f"; it starts with {odd}" if odd else ""), place
        )

    def _is_key(self, columns: bytes, line: bytes) -> bool:
        """A separator other than the tab is believed once it has followed the value's own pit."""
        if columns in (b":", b"|", *self._separators):  # kcat prints a null key as nothing.
            return True
        if columns.endswith(self._separators) and columns.decode(errors="replace")[0].isalnum():
            return True
        named = _PIT_FIELD.search(line)
        pit = re.escape(named[1]) if named else b"null"
        keyed = re.fullmatch(b'(?:"?%b"?|null|NULL)%b' % (pit, _SEPARATOR), columns)
        if keyed and keyed[1] not in self._separators:
            self._separators += (keyed[1],)
        return bool(keyed)


def value_start(line: bytes) -> int:
    """A header may hold JSON too, but only the value comes straight after a tab."""
    return line.find(b"\t{") + 1 or line.find(b"{")
