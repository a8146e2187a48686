"""Choosing where a ledger is read from."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from roundproof_ledger.sources import FileSource, Progress, Source

if TYPE_CHECKING:
    from roundproof_schemas.signed.keys import Verifier


class Copy(NamedTuple):
    """Where a topic's older entries are. Beside an archive, `volumes` has what that let go of."""

    ledger: Path | None
    volumes: str | None
    keys: "Collection[Verifier]"
    """If there are any, one of them must have signed the volumes."""


def source_at(
    place: Path | str,
    prefix: str | None,
    progress: Progress = lambda _: None,
    copy: Copy | None = None,
) -> Source:
    """A path is a file, and text is Kafka's address."""
    if isinstance(place, Path):
        return FileSource(place, progress)
    # Imported here, so that reading a file loads no Kafka client.
    from roundproof_client.connection.cluster import Cluster
    from roundproof_client.kafka_source import KafkaSource

    if copy is None:
        return KafkaSource(Cluster.at(place, prefix), progress)
    from roundproof_client.copy_and_tail import CopyAndTail

    return CopyAndTail(Cluster.at(place, prefix), copy, progress)
