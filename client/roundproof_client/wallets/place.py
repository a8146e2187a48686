"""Where a wallet's stored positions put it in the topic, and which records are then due."""

from collections.abc import Iterable

from pydantic import ValidationError

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader, first_records
from roundproof_client.restored.headers import restored_topic_in
from roundproof_client.topics import Topic, find_topics
from roundproof_client.trimmed.formats import WalletNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_client.wallets.positions import (
    Marks,
    WalletPosition,
    carry_over,
    is_exported,
    is_marked,
    stream_of,
)
from roundproof_client.wallets.trims import check_applied, was_last_before_the_cut
from roundproof_schemas.display import printable
from roundproof_schemas.errors import Unsafe
from roundproof_schemas.wallet import Instruction

Due = tuple[Instruction, WalletPosition]


class Place:
    def __init__(
        self,
        cluster: Cluster,
        topic: Topic,
        operator: str | None,
        positions: Iterable[WalletPosition],
    ) -> None:
        self._cluster, self._topic, self._operator = cluster, topic, operator
        self._restored_to: bytes | None = None
        given = {
            (each.pit, each.operator): each
            for each in sorted(positions, key=lambda each: each.seq)
            if operator in (None, each.operator)
        }
        self._latest = {stream: each for stream, each in given.items() if not is_exported(each)}
        self._marks = Marks(topic)
        self._assumes_no_restore = bool(self._latest) and not (
            any(map(is_marked, self._latest.values())) or self._is_restored()
        )
        self._to_carry_over = [] if self._assumes_no_restore else self._take_out_others_positions()
        self._anchors = self._furthest_positions()
        self._latest |= {stream: each for stream, each in given.items() if is_exported(each)}

    def starts(self) -> dict[int, int]:
        anchored = {at: anchor.offset for at, anchor in self._anchors.items()}
        return dict.fromkeys(range(self._topic.partitions), 0) | anchored

    def advance(self, due: Due, record: Record) -> Due:
        """Gives it with the position that the wallet must store."""
        instruction, position = due
        self._latest[position.pit, position.operator] = position
        return instruction, self._marks.marked(position, record)

    def check_all_met(self) -> None:
        """Call this at the topic's end."""
        for anchor in self._anchors.values():
            raise _foreign(anchor, self._topic)

    def judge(self, record: Record) -> Due | None:
        if (restored_to := restored_topic_in(record.headers)) != self._restored_to:
            self._check_topic(restored_to)
        instruction = _instruction_in(record, self._topic)
        stream = instruction.pit, instruction.operator
        place = record.partition, record.offset
        position = WalletPosition(*stream, instruction.seq, *place, self._operator is None)
        if anchor := self._anchors.get(record.partition):
            is_its_kind = bool(restored_to) != self._assumes_no_restore
            if position._replace(all_operators=anchor.all_operators) != anchor or not is_its_kind:
                raise _foreign(anchor, self._topic)
            del self._anchors[record.partition]
        if self._operator not in (None, instruction.operator):
            return None
        latest = self._latest.get(stream)
        if latest and position.seq <= latest.seq and position.offset <= latest.offset:
            return None
        expected = latest.seq + 1 if latest else 1
        if position.seq != expected:
            raise Unsafe(
                f"{stream_of(position)} needs seq {expected} next, but offset {record.offset} of "
                f"partition {record.partition} holds seq {position.seq}; compare the wallet with "
                "`roundproof export wallet` before going on."
            )
        return instruction, position

    def move(self, reader: TopicReader) -> None:
        """Past a restore's copies and a trim's cut, if the wallet has applied what lies before."""
        overtaken = reader.overtaken()
        found = notes_of(self._cluster, self._topic, WalletNote)
        notes = {at: note for at, note in found.items() if note}
        for partition in sorted(overtaken.keys() - notes.keys()):
            raise trimmed_away(self._cluster, self._topic, partition)
        if any(note.is_restored for note in notes.values()):
            self._check_topic(self._topic.id.encode())
        self._carry_over(reader, notes)
        positions = reader.positions()
        behind = {at: note for at, note in notes.items() if positions[at] <= note.cut}
        behind = {at: note for at, note in behind.items() if not self._is_anchored(at, note.cut)}
        check_applied(self._topic, behind, self._latest, self._operator)
        for partition, note in behind.items():
            anchor = self._anchors.get(partition)
            if anchor and not was_last_before_the_cut(anchor, note):
                raise _foreign(anchor, self._topic)
            self._anchors.pop(partition, None)
            reader.seek(partition, note.cut)

    def _is_anchored(self, partition: int, cut: int) -> bool:
        return partition in self._anchors and self._anchors[partition].offset >= cut

    def _take_out_others_positions(self) -> list[WalletPosition]:
        """On a restored topic, those of other clusters. The rest lose their marks."""
        given = list(self._latest.values())
        own = filter(None, map(self._marks.own, given))
        self._latest = {(each.pit, each.operator): each for each in own}
        return [each for each in given if (each.pit, each.operator) not in self._latest]

    def _is_restored(self) -> bool:
        firsts = first_records(self._cluster, self._topic)
        notes = filter(None, notes_of(self._cluster, self._topic, WalletNote).values())
        is_shown = any(restored_topic_in(each.headers) for each in firsts.values())
        return is_shown or any(note.is_restored for note in notes)

    def _carry_over(self, reader: TopicReader, notes: dict[int, WalletNote]) -> None:
        """A wallet that has gone past a partition's copies has been through this before."""
        if not self._to_carry_over:
            return
        unseen = []
        for old in self._to_carry_over:
            if (home := partition_of(old.pit, self._topic.partitions)) in self._anchors:
                self._latest[old.pit, old.operator] = old._replace(partition=home, offset=-1)
            else:
                unseen.append(old)
        with TopicReader(self._cluster, self._topic, {0: 0}) as copies:
            positions, starts = carry_over(copies, self._topic, unseen, self._operator, notes)
        self._latest |= {(each.pit, each.operator): each for each in positions}
        for partition, offset in starts.items():
            reader.seek(partition, offset)
        self._to_carry_over = []

    def _furthest_positions(self) -> dict[int, WalletPosition]:
        """Each partition is read again from its last applied record, to see that it is there."""
        furthest = {}
        for position in sorted(self._latest.values(), key=lambda each: each.offset):
            if not 0 <= position.partition < self._topic.partitions or position.offset < 0:
                raise _foreign(position, self._topic)
            if self._operator is not None or position.all_operators:
                furthest[position.partition] = position
        return furthest

    def _check_topic(self, restored_to: bytes | None) -> None:
        """Kafka lets a reader go on, at its old offset, in a new topic of the same name."""
        if find_topics(self._cluster, self._topic.name)[0].id != self._topic.id:
            raise Unsafe(
                f"{self._topic.name} was made again while it was being read. Open a new "
                "WalletConsumer with the wallet's stored positions."
            )
        if restored_to and self._assumes_no_restore:  # It was empty then, and told nothing.
            raise Unsafe(
                f"{self._topic.name} has been restored, and the wallet's positions are from before "
                "that. Open a new WalletConsumer with them, to check how far the restore reached."
            )
        self._restored_to = restored_to


def _instruction_in(record: Record, topic: Topic) -> Instruction:
    try:
        return Instruction.model_validate_json(record.value, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise Unsafe(
            f"Offset {record.offset} of partition {record.partition} of {topic.name} is not an "
            f"instruction ({printable(cause)}); only workers may write to that topic."
        ) from None


def _foreign(position: WalletPosition, topic: Topic) -> Unsafe:
    return Unsafe(
        f"{stream_of(position)} was applied up to seq {position.seq}, which {topic.name} does "
        f"not hold at offset {position.offset} of partition {position.partition}; check that the "
        "positions came from this cluster and prefix."
    )
