"""kafka-python clients with safe defaults, and their failures as plain sentences."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import AuthorizationError, KafkaError
from kafka.partitioner.default import murmur2

from roundproof_client.connection.cluster import Cluster
from roundproof_client.unpacking.kafka_python_hooks import read_any_record
from roundproof_schemas.errors import BadInput, Unfinished

PATIENCE_SECONDS = 20
"""How long a broker that has answered once may stay silent before a command gives up."""


@lru_cache(maxsize=4096)
def partition_of(pit: str, partitions: int) -> int:
    """The pit's own partition, as Java's default partitioner chooses it."""
    return int(murmur2(pit.encode()) & 0x7FFFFFFF) % partitions


def home_of(pit: str, partitions: int) -> int:
    """A stray ledger stays with its partition's number. If that is gone, it grows no more."""
    _, is_stray, number = pit.partition(":")
    return int(number) % partitions if is_stray else partition_of(pit, partitions)


@contextmanager
def plain_errors(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except AuthorizationError as error:
        who = cluster.sasl_username or "this client"
        raise BadInput(
            f"Kafka at {cluster.kafka} does not allow {who} to do this: check its ACLs ({error})."
        ) from error
    except KafkaError as error:
        raise Unfinished(f"Kafka at {cluster.kafka} failed: {error}.") from error


@contextmanager
def admin(cluster: Cluster) -> Iterator[KafkaAdminClient]:
    with plain_errors(cluster), closing(_connect(KafkaAdminClient, cluster)) as client:
        yield client


class GroupAdmin:
    """For questions about groups, whose coordinator may not exist yet, or may move. Any thread."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._connection = ExitStack()
        self._client: KafkaAdminClient | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        self._client = None
        self._connection.close()

    def call(self, ask: Callable[[KafkaAdminClient], Any]) -> Any:
        """A client never looks for a group's coordinator twice, so each retry takes a new one."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._lock, plain_errors(self._cluster):
            while True:
                self._client = self._client or self._connection.enter_context(admin(self._cluster))
                try:
                    return ask(self._client)
                except KafkaError as error:
                    self.close()
                    if not error.retriable or time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)


def committed_consumer(cluster: Cluster, *, uncommitted_too: bool = False) -> KafkaConsumer:
    """Sees committed records only, joins no group, and fails where it would otherwise skip."""
    consumer = _connect(
        KafkaConsumer,
        cluster,
        isolation_level="read_uncommitted" if uncommitted_too else "read_committed",
        enable_auto_commit=False,
        auto_offset_reset="none",
        allow_auto_create_topics=False,
        max_poll_records=5000,
        fetch_max_wait_ms=100,
        metrics_enabled=False,
    )
    read_any_record(consumer)
    return consumer


def ordered_producer(cluster: Cluster) -> KafkaProducer:
    """Keeps each partition's order through retries, and never writes a retry twice."""
    return _connect(
        KafkaProducer,
        cluster,
        enable_idempotence=True,
        acks="all",
        allow_auto_create_topics=False,
        batch_size=256 * 1024,
        linger_ms=2,
        max_block_ms=PATIENCE_SECONDS * 1000,
        delivery_timeout_ms=PATIENCE_SECONDS * 1000,
        metrics_enabled=False,
    )


def _connect(client_type: Any, cluster: Cluster, **options: Any) -> Any:
    try:
        return client_type(
            **cluster.client_options(),
            client_id="roundproof",
            bootstrap_timeout_ms=int(cluster.timeout * 1000),
            request_timeout_ms=PATIENCE_SECONDS * 1000 // 2,
            reconnect_backoff_max_ms=1000,
            **options,
        )
    except KafkaError as error:
        from roundproof_client.connection.diagnosis import why_nobody_answered  # It loads aiokafka.

        raise why_nobody_answered(cluster) from error
