"""Every operator that the wallet topic names, and which of them nobody delivers to.

Each deliverer reads the whole topic for this, and stores what it has seen with each partition's
offset. Any one's notes are true up to their offset, so it does not matter whose were written last.
"""

from collections.abc import Container, Iterable
from typing import Annotated, Any, NamedTuple

import msgspec

from roundproof_client.reader import Record
from roundproof_client.topics import Topic
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.notes import PAGE_CHARACTERS, Notes


class Latest(NamedTuple):
    offset: int
    pit: str
    seq: int


class _Seen(msgspec.Struct):
    topic_id: str
    operators: dict[str, Latest] = {}


class _Addressee(msgspec.Struct):
    operator: Annotated[str, msgspec.Meta(max_length=128)]
    pit: Annotated[str, msgspec.Meta(max_length=64)]
    seq: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


_decode = msgspec.json.Decoder(_Addressee).decode


class Census:
    def __init__(self, notes: Notes, topic: Topic) -> None:
        self.offsets = dict.fromkeys(range(topic.partitions), 0)
        self._seen = {at: _Seen(topic.id) for at in self.offsets}
        for at, stored in notes.read("census").items():
            seen = msgspec.json.decode(stored.metadata, type=_Seen)
            if seen.topic_id == topic.id:
                self.offsets[at], self._seen[at] = stored.offset, seen

    @property
    def operators(self) -> set[str]:
        return {name for seen in self._seen.values() for name in seen.operators}

    def count(self, records: Iterable[Record]) -> None:
        for record in records:
            self.offsets[record.partition] = record.offset + 1
            try:
                to = _decode(record.value)
            except (ValueError, RecursionError):
                continue
            self._seen[record.partition].operators[to.operator] = Latest(
                record.offset, to.pit, to.seq
            )

    def trim(self, served: Container[str]) -> None:
        """To what a broker stores. Those who are served give way first, and then the newest."""
        for seen in self._seen.values():
            excess = len(msgspec.json.encode(seen)) - PAGE_CHARACTERS
            names = sorted(seen.operators, key=served.__contains__)
            while excess > 0:
                name = names.pop()
                excess -= len(msgspec.json.encode({name: seen.operators.pop(name)})) - 1

    def save(self, notes: Notes) -> None:
        notes.write("census", self.offsets, self._seen)

    def unaddressed(self, bookmarks: Bookmarks, served: set[str]) -> list[dict[str, Any]]:
        """Those with an instruction that was not delivered, and that nobody is going to deliver."""
        unserved = sorted(self.operators - served)
        spelt = {name.strip().casefold(): name for name in served}
        once_served = bookmarks.operators() if unserved else []
        found = []
        for operator in unserved:
            bookmark = bookmarks.read(operator) if operator in once_served else None
            latest = [
                {"pit": last.pit, "seq": last.seq}
                for at, seen in self._seen.items()
                if (last := seen.operators.get(operator))
                and not (bookmark and last.offset < bookmark.offsets.get(at, 0))
            ]
            if latest:
                similar = spelt.get(operator.strip().casefold())
                found.append({"operator": operator, "similar_to": similar, "latest": latest})
        return found
