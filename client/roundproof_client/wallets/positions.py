"""How far a wallet has got, and what that is worth on a restored topic.

Wallets store a position as six values, so it cannot gain a topic's id. Two clusters may well hold
one `seq` at one offset, though, for different money. So on a restored topic, the high bits of a
position's offset say which topic it is of. A position from any other is carried over by its `seq`.
"""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple, Self

import msgspec

from roundproof_client.connection.clients import partition_of
from roundproof_client.reader import Record, TopicReader
from roundproof_client.restored.headers import COPY, LATER_COPY, is_copy, restored_topic_in
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import WalletNote
from roundproof_client.unpacking.batches import Headers
from roundproof_schemas.display import printable
from roundproof_schemas.errors import Unsafe
from roundproof_schemas.wallet import Instruction

_OFFSET_BITS, _MARK_BITS = 40, 23
_OF_FIRST_CLUSTER, _OF_A_COPY, _OF_A_LATER_COPY, _FIRST_TOPIC_MARK = range(4)
_OF_AN_EXPORT = (1 << _OFFSET_BITS) - 1
"""An offset that no record reaches."""


class WalletPosition(NamedTuple):
    """Store the latest for each pit and operator, in the transaction that moves the money."""

    pit: str
    operator: str
    seq: int
    partition: int
    offset: int
    all_operators: bool
    """Whether other operators' earlier instructions were read too, and not passed over."""

    @classmethod
    def exported(cls, instruction: Instruction) -> Self:
        """For an instruction that was exported from volumes, and so has no place in Kafka."""
        return cls(instruction.pit, instruction.operator, instruction.seq, 0, _OF_AN_EXPORT, False)


class _Numbered(msgspec.Struct):
    pit: str
    operator: str
    seq: int


_numbered_in = msgspec.json.Decoder(_Numbered).decode


class Marks:
    """Those of one topic."""

    def __init__(self, topic: Topic) -> None:
        count = (1 << _MARK_BITS) - _FIRST_TOPIC_MARK
        self._own = _FIRST_TOPIC_MARK + int.from_bytes(sha256(topic.id.encode()).digest()) % count

    def marked(self, position: WalletPosition, record: Record) -> WalletPosition:
        if not restored_topic_in(record.headers):
            return position
        mark = self._own
        if is_copy(record.headers):
            mark = _OF_A_LATER_COPY if LATER_COPY in record.headers else _OF_A_COPY
        return position._replace(offset=mark << _OFFSET_BITS | position.offset)

    def own(self, position: WalletPosition) -> WalletPosition | None:
        """With its plain offset, if it is of an instruction that was first written here."""
        mark, offset = divmod(position.offset, 1 << _OFFSET_BITS)
        return position._replace(offset=offset) if mark == self._own else None


def is_exported(position: WalletPosition) -> bool:
    """Volumes outlive a cluster, so its `seq` holds on any."""
    return position.offset == _OF_AN_EXPORT


def is_marked(position: WalletPosition) -> bool:
    return _mark_of(position) > _OF_FIRST_CLUSTER


def carry_over(
    reader: TopicReader,
    topic: Topic,
    positions: Iterable[WalletPosition],
    operator: str | None,
    notes: Mapping[int, WalletNote],
) -> tuple[list[WalletPosition], dict[int, int]]:
    """The same positions on this topic, and by partition the first offset that may be due.

    Raises if the restore did not reach one of them.
    """
    wanted = {(each.pit, each.operator): each for each in positions}
    reached = dict.fromkeys(wanted, 0)
    found: list[WalletPosition] = []
    starts: dict[int, int] = {}
    for partition in sorted({partition_of(pit, topic.partitions) for pit, _ in wanted}):
        start, is_fixed = 0, False
        if note := notes.get(partition):
            start = note.cut
            for each in (each for each in wanted.values() if each.pit in note.lasts):
                reached[each.pit, each.operator] = seq = _reached_before_the_cut(each, note, topic)
                if seq == each.seq:
                    found.append(each._replace(partition=partition, offset=-1))
        for record in reader.between({partition: range(start, reader.span(partition).stop)}):
            if not restored_topic_in(record.headers):
                raise Unsafe(
                    f"The wallet's positions are of a restored topic, which {topic.name} is not; "
                    "check that they came from this cluster and prefix."
                )
            if not (numbered := _copied_in(record)):
                break
            old = wanted.get(stream := (numbered.pit, numbered.operator))
            is_applied = old is not None and numbered.seq <= old.seq
            is_fixed |= operator in (None, numbered.operator) and not is_applied
            start = start if is_fixed else record.offset + 1
            if old and COPY in record.headers and _mark_of(old) > _OF_A_COPY:
                raise _of_another_history(old, topic)
            if old and is_applied and _may_have_applied(old, record.headers):
                reached[stream] = numbered.seq
                if numbered.seq == old.seq:
                    found.append(old._replace(partition=partition, offset=record.offset))
        starts[partition] = start
    for stream, old in wanted.items():
        if reached[stream] < old.seq:
            raise Unsafe(
                f"{stream_of(old)} was applied up to seq {old.seq} on another cluster, and "
                f"{topic.name} was restored only up to seq {reached[stream]}. Going on would skip "
                "other instructions with those numbers. Unless the restore is still running, take "
                f"back what was applied after seq {reached[stream]}, and set the position to that."
            )
    return found, starts


def stream_of(position: WalletPosition) -> str:
    return printable(f"Operator {position.operator} in pit {position.pit}")


def _mark_of(position: WalletPosition) -> int:
    return position.offset >> _OFFSET_BITS


def _of_another_history(old: WalletPosition, topic: Topic) -> Unsafe:
    return Unsafe(
        f"{stream_of(old)} has applied instructions that were written after a restore, and "
        f"{topic.name} was restored from a ledger that has none such. Restore from the archive "
        "that followed the wallet's last cluster. If there is none, take back all that the earlier "
        "restore did not reach, and set the position's seq to that and its offset to 0."
    )


def _reached_before_the_cut(old: WalletPosition, note: WalletNote, topic: Topic) -> int:
    """How many of the copies that a trim has deleted this wallet has applied."""
    last = note.lasts.get(old.pit, {}).get(old.operator)
    copies = {(COPY[0], kind.encode()): seq for kind, seq in last.copies.items()} if last else {}
    if COPY in copies and _mark_of(old) > _OF_A_COPY:
        raise _of_another_history(old, topic)
    seqs = (seq for header, seq in copies.items() if _may_have_applied(old, [header]))
    return min(old.seq, max(seqs, default=0))


def _copied_in(record: Record) -> _Numbered | None:
    try:
        return _numbered_in(record.value) if is_copy(record.headers) else None
    except ValueError:
        return None


def _may_have_applied(old: WalletPosition, headers: Headers) -> bool:
    """A wallet that has read only the first cluster cannot have had what a second one wrote."""
    return LATER_COPY not in headers or _mark_of(old) > _OF_A_COPY
