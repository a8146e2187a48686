"""The JSON objects in which tools save a record, with its value as one field.

kcat -J            {"topic":..., "partition":3, "offset":7, "ts":..., "payload":"{...}"}
Kafka UI           {"Value":"{...}", "Offset":7, "Partition":3, "Timestamp":"..."}
Redpanda Console   {"partitionID":3, "offset":7, "value":{"payload":{...}, "rawPayload":"..."}}
"""

import json
from base64 import b64decode
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from roundproof_ledger.files.kafka_tools.consumer_lines import CONSUMER, NO_VALUE
from roundproof_ledger.files.record import Altered, BadRecord, Missing, Record

KAFKA_UI, REDPANDA_CONSOLE = WEB_CONSOLES = "Kafka UI", "Redpanda Console"
MAX_ENVELOPE_BYTES = 8 << 20
"""Room for the largest entry, escaped, beside its copy in base64."""
FIRST_FIELD = (
    rb'\s*+"(?i:topic|partition|partitionID|offset|timestamp|ts|key|value|payload|content|headers'
    rb'|broker|compression)"'
)
"""What follows an envelope's opening brace, even after its fields were sorted."""

_FIELDS_OF_OUR_OWN = frozenset({"v", "id", "type", "pit", "at", "seq"})
_Fields = dict[str, msgspec.Raw]
_decode_fields = msgspec.json.Decoder(_Fields).decode
_NULL = msgspec.Raw(b"null")


def unwrapped(text: bytes, line: int) -> Record | None:
    """None unless it is an envelope. An event with a stray field `value` is still an event."""
    try:
        given = _decode_fields(text)
        fields = {name.lower(): value for name, value in given.items()}
        position = fields.get("partitionid") or fields["partition"], fields["offset"]
    except (KeyError, ValueError, RecursionError):
        return None
    if not _FIELDS_OF_OUR_OWN.isdisjoint(fields):
        return None
    record = Record(b"", line, _tool(given))
    try:
        record.partition, record.offset = map(_count, position)
        record.timestamp = _milliseconds(fields.get("ts") or fields.get("timestamp", _NULL))
        record.topic = bytes(fields.get("topic", b""))
        value = fields.get("payload") or fields.get("value") or fields.get("content", _NULL)
        if record.tool == REDPANDA_CONSOLE and bytes(value).startswith(b"{"):
            _take_payload(record, _decode_fields(value))
        else:
            _take_value(record, bytes(value), may_be_base64="payload" not in fields)
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"it is not as {record.tool} saves one: {error}", record.place) from None
    return record


def _tool(fields: _Fields) -> str:
    if "partitionID" in fields:
        return REDPANDA_CONSOLE
    return KAFKA_UI if "Offset" in fields or "timestampType" in fields else CONSUMER


def _take_value(record: Record, value: bytes, may_be_base64: bool) -> None:
    if value == b"null":
        raise Missing(NO_VALUE, record.place)
    if not value.startswith(b'"'):
        record.value, record.is_exact = msgspec.json.format(value, indent=-1), False
        return
    # kcat copies bytes that are not UTF-8 into the string, and they must come out as they were.
    text = json.loads(value.decode(errors="surrogateescape"))
    record.value = text.encode(errors="surrogateescape")
    if may_be_base64 and not record.value.startswith(b"{"):
        with suppress(ValueError):
            if (decoded := b64decode(record.value, validate=True)).startswith(b"{"):
                record.value = decoded


def _take_payload(record: Record, payload: _Fields) -> None:
    """Redpanda Console shows the value parsed, and adds its bytes only when asked to."""
    shown, raw = (bytes(payload.get(name, _NULL)) for name in ("payload", "rawPayload"))
    is_shown = shown not in (b"null", b'""')
    if raw not in (b"null", b'""'):
        record.value = msgspec.json.decode(raw, type=bytes)
        if is_shown and not _shows(json.loads(shown), record.value):
            raise Altered("its `payload` is not what its `rawPayload` holds", record.place)
    elif is_shown:
        _take_value(record, shown, may_be_base64=True)
    elif size := _count(payload.get("size", msgspec.Raw(b"0"))):
        cause = f"{record.tool} left out its value of {size:,} bytes; save the topic with kcat"
        raise Missing(cause, record.place)
    else:
        raise Missing(NO_VALUE, record.place)


def _shows(shown: Any, value: bytes) -> bool:
    """People read the one and we read the other, so an edit of either must not pass."""
    if isinstance(shown, str) and not shown.startswith("{"):
        return True  # It is hex or base64, which nobody reads.
    try:
        real = json.loads(value)
    except ValueError:
        return isinstance(shown, str)
    return _alike(json.loads(shown) if isinstance(shown, str) else shown, real)


def _alike(shown: Any, real: Any) -> bool:
    """JavaScript rounds a long number, or puts it in quotes."""
    if isinstance(shown, dict) and isinstance(real, dict):
        return shown.keys() == real.keys() and all(_alike(shown[key], real[key]) for key in real)
    if isinstance(shown, list) and isinstance(real, list):
        return len(shown) == len(real) and all(map(_alike, shown, real))
    if shown != real and type(real) in (int, float) and type(shown) in (int, float, str):
        with suppress(ValueError, OverflowError):
            return float(shown) == float(real)
    return bool(shown == real)


def _count(number: msgspec.Raw) -> int:
    digits = bytes(number).strip(b'"').removesuffix(b".0")
    if not (digits.isdigit() and len(digits) <= 18):
        raise ValueError("its partition, offset or size is not a whole number")
    return int(digits)


def _milliseconds(timestamp: msgspec.Raw) -> int | None:
    with suppress(ValueError):
        return _count(timestamp)
    with suppress(ValueError, OverflowError):
        instant = datetime.fromisoformat(bytes(timestamp).strip(b'"').decode())
        return round(instant.timestamp() * 1000)
    return None
