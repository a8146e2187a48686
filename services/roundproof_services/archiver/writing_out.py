"""Writing a ledger out as volumes, without Kafka. It is audited first, and only read."""

import logging
from contextlib import nullcontext

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.sources import FileSource, Progress, Source
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.reindexing import EntriesFiles
from roundproof_ledger.volumes.sealing import Sealer
from roundproof_replay.audit.audit import Audit, audit
from roundproof_schemas.errors import BrokenInvariant, RoundproofError
from roundproof_services.archiver.sealing import Sealing, TopicLayout
from roundproof_services.witnessing.witnessing import Witnessing

_log = logging.getLogger("roundproof.archiver")


def write_out(
    source: Source, sealer: Sealer, progress: Progress, witnessing: Witnessing | None = None
) -> tuple[Audit, int]:
    """Gives the audit, and how many volumes hold the ledger. With a finding, none is written."""
    count, troubles = 0, list[RoundproofError]()

    def audited(store: Store, pit: str) -> Checkpoint:
        if not (head := store.head(pit)):
            raise BrokenInvariant(f"Pit {pit} was verified, and has no entries.")
        return Checkpoint.sign(pit, head.size, head.root, sealer.signer)

    def seal(store: Store, _: Audit) -> None:
        nonlocal count
        try:
            sealer.volumes.location.prepare()
            sealing = Sealing(
                sealer, lambda: nullcontext(store), audited, _topic_of(store), {}, witnessing
            )
            count = sum(1 for _ in sealing.seal_what_is_due(after_seconds=0))
            if witnessing:  # Only now is it known that the location holds no other history.
                witnessing.start_from(store, [audited(store, pit) for pit in store.pits()])
                witnessing.once(lambda: nullcontext(store))
                sealing.write_cosigned()
        except RoundproofError as error:  # It is no finding about the ledger.
            troubles.append(error)

    report = audit(source, progress=progress, if_verified=seal)
    if report.faults_only_indexes and isinstance(source, FileSource) and is_location(source.path):
        for finding in report.findings:
            _log.warning("%s The entries files are read without it.", finding.problem)
        report = audit(EntriesFiles(source.path), progress=progress, if_verified=seal)
    if troubles:
        raise troubles[0]
    return report, count


def _topic_of(store: Store) -> TopicLayout | None:
    """After a restore, only the topic itself can say how many partitions it has."""
    source = next(map(store.source_of, store.pits()), None)
    if source is None or store.rejoined_topic or "ledger" not in source.topic_ids:
        return None
    return TopicLayout(source.topic_ids["ledger"], source.partitions)
