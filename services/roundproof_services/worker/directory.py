"""A worker's directory: a lock, and a ledger file for each partition that it has served."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from roundproof_client.connection.cluster import Cluster
from roundproof_client.restored.rejoining import NotInTopic, find_in_topic, held_in
from roundproof_client.topics import find_topics
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.errors import BadInput, Unsafe

_log = logging.getLogger("roundproof.worker")


def file_of(folder: Path, partition: int) -> Path:
    return folder / f"partition-{partition}.ledger"


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("partition-*.ledger"))


def lock_of(folder: Path) -> Path:
    return folder / "worker.lock"


@contextmanager
def own_directory(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = lock_of(folder).open("a")
    except OSError as error:
        raise BadInput(f"{folder} cannot be a worker's directory: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unsafe(f"Another worker is using {folder}; give each its own --dir.") from None
        yield


def adopt_restored_topics(cluster: Cluster, folder: Path, trusted: TrustedVolumes | None) -> None:
    """Files from before a restore are set aside, unless they have entries that it missed."""
    (ledger,) = find_topics(cluster, cluster.ledger)
    note = folder / "restored-topic"
    if note.exists() and note.read_bytes().strip() == ledger.id.encode():
        return
    if files := files_in(folder):
        try:
            with ExitStack() as stack:
                stores = [stack.enter_context(Store.reading(each)) for each in files]
                if trusted:
                    for store in stores:
                        store.use_volumes(trusted.volumes)
                find_in_topic(cluster, ledger, held_in(stores))
        except NotInTopic as lack:
            raise Unsafe(
                f"{lack} that {folder} holds from before the restore. If nothing has been played "
                "since, restore again into new topics, with this directory among the sources. "
                "Otherwise keep it as evidence, and give this worker an empty one."
            ) from None
        aside = folder / f"before-{ledger.id}"
        aside.mkdir(exist_ok=True)
        for part in folder.glob("partition-*.ledger*"):
            part.replace(aside / part.name)
        _log.info("The restored topics hold all that is now in %s, so it may be deleted.", aside)
    note.write_text(f"{ledger.id}\n")
