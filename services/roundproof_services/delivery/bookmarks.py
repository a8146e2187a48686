"""How far each operator's delivery has got, and what a person has asked of it.

Both are kept in Kafka, as the offsets of groups that nobody joins. So a deliverer needs no disk,
and any machine can ask after it. If they are lost, all is sent again, which wallets allow for.
"""

import json
import secrets
from dataclasses import asdict, dataclass, field

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import NoError
from kafka.structs import OffsetAndMetadata

from roundproof_ledger.kafka.clients import GroupAdmin
from roundproof_ledger.kafka.cluster import Cluster


@dataclass(slots=True)
class Bookmark:
    offsets: dict[int, int] = field(default_factory=dict)
    """By partition: everything before this has been accepted by the wallet."""
    parked: str | None = None
    """Why."""
    obeyed: str | None = None
    """The last request that was carried out."""


@dataclass(frozen=True, slots=True)
class Request:
    """Resume; and if a pit is given, send its instructions again from this offset."""

    pit: str | None = None
    partition: int = 0
    offset: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Bookmarks:
    """For any thread."""

    def __init__(self, cluster: Cluster) -> None:
        self._admin = GroupAdmin(cluster)
        self._topic = cluster.wallet
        self._progress = f"{cluster.prefix}.delivery.progress."
        self._requests = f"{cluster.prefix}.delivery.requests."

    def close(self) -> None:
        self._admin.close()

    def operators(self) -> list[str]:
        groups = (
            group["group_id"] for group in self._admin.call(lambda client: client.list_groups())
        )
        return sorted(
            g.removeprefix(self._progress) for g in groups if g.startswith(self._progress)
        )

    def read(self, operator: str) -> Bookmark:
        stored = self._read(self._progress + operator)
        notes = json.loads(stored[0].metadata or "{}") if 0 in stored else {}
        offsets = {partition: each.offset for partition, each in stored.items()}
        return Bookmark(offsets, notes.get("parked"), notes.get("obeyed"))

    def write(self, operator: str, bookmark: Bookmark) -> None:
        notes = json.dumps({"parked": bookmark.parked, "obeyed": bookmark.obeyed})
        self._write(self._progress + operator, bookmark.offsets, notes)

    def request_for(self, operator: str) -> Request | None:
        stored = self._read(self._requests + operator)
        return Request(**json.loads(stored[0].metadata)) if 0 in stored else None

    def ask(self, operator: str, request: Request) -> None:
        self._write(self._requests + operator, {0: 0}, json.dumps(asdict(request)))

    def _read(self, group: str) -> dict[int, OffsetAndMetadata]:
        stored = self._admin.call(lambda client: client.list_group_offsets(group)[group].items())
        return {
            at.partition: each
            for at, each in stored
            if at.topic == self._topic and each.offset >= 0
        }

    def _write(self, group: str, offsets: dict[int, int], notes: str) -> None:
        stored = {
            TopicPartition(self._topic, partition): OffsetAndMetadata(
                offset, notes * (partition == 0), -1
            )
            for partition, offset in offsets.items()
        }

        def store(client: KafkaAdminClient) -> None:
            for error in client.alter_group_offsets(group, stored).values():
                if error is not NoError:
                    raise error()

        self._admin.call(store)
