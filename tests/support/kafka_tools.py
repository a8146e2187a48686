"""Values as Kafka's tools save them. `tests/saved-topics` has what two of the real ones printed."""

import json
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass
class Message:
    value: str | None
    key: str
    partition: int
    offset: int
    timestamp: int


def on_topic(values, start_ms=1_772_395_200_000):
    """A partition for each pit. Offsets skip, as they do over a transaction's marker."""
    pits, sizes, messages = {}, Counter(), []
    for number, value in enumerate(values):
        pit = json.loads(value)["pit"]
        sizes[pit] += 2
        partition = pits.setdefault(pit, len(pits))
        messages.append(Message(value.decode(), pit, partition, sizes[pit], start_ms + number // 7))
    return messages


def _lines(lines):
    return "".join(line + "\n" for line in lines).encode()


def kcat_json(messages):
    return _lines(
        json.dumps(
            {"topic": "t", "partition": each.partition, "offset": each.offset}
            | {"tstype": "logappend", "ts": each.timestamp, "broker": 1, "headers": ["a", "{"]}
            | {"key": each.key, "payload": each.value},
            separators=(",", ":"),
            ensure_ascii=False,
        )
        for each in messages
    )


def console_consumer(messages, columns="{0.key}\t"):
    lines = [columns.format(each) + (each.value or "null") for each in messages]
    return _lines([*lines, f"Processed a total of {len(lines)} messages"])


def labelled(messages):
    columns = "CreateTime:{0.timestamp}\tPartition:{0.partition}\tOffset:{0.offset}\t"
    return console_consumer(messages, columns + 'trace:{{"id":1}}\t{0.key}\t')


def kafka_ui(messages, serde=lambda value: value):
    def saved(each):
        time = datetime.fromtimestamp(each.timestamp / 1000, UTC).isoformat()[:-6] + "Z"
        value = {} if each.value is None else {"Value": serde(each.value)}
        place = {"Offset": each.offset, "Key": each.key, "Partition": each.partition}
        return value | place | {"Headers": {}, "Timestamp": time}

    return json.dumps(list(map(saved, messages)), indent="\t", ensure_ascii=False).encode()


def in_base64(value):
    return b64encode(value.encode()).decode()


def redpanda_console(messages, raw=True, shown=json.loads):
    def payload(text, parsed, encoding):
        fields = {"payload": parsed} | ({"rawPayload": in_base64(text)} if raw and text else {})
        size = len(text.encode())
        return fields | {"encoding": encoding, "isPayloadNull": not text, "size": size}

    def saved(each):
        value = payload(each.value, shown(each.value), "json") if each.value else None
        return (
            {"partitionID": each.partition, "offset": each.offset, "timestamp": each.timestamp}
            | {"compression": "uncompressed", "isTransactional": True, "headers": []}
            | {
                "key": payload(each.key, each.key, "text"),
                "value": value or payload("", "", "null"),
            }
        )

    return json.dumps(list(map(saved, messages)), indent=4, ensure_ascii=False).encode()


WITH_OFFSETS = {
    "kcat -J": kcat_json,
    "console consumer with offsets": labelled,
    "Kafka UI": kafka_ui,
    "Kafka UI in base64": lambda messages: kafka_ui(messages, in_base64),
    "Redpanda Console": redpanda_console,
}
EXACT = WITH_OFFSETS | {
    "console consumer": lambda messages: console_consumer(messages, ""),
    "console consumer with keys": console_consumer,
    "null keys": lambda messages: console_consumer(messages, "null\t"),
    "a dash after the key": lambda messages: console_consumer(messages, "{0.key}-"),
    "kcat -K: with null keys": lambda messages: console_consumer(messages, ":"),
}
