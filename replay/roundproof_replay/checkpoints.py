"""Signing a checkpoint, only ever over audited entries, and choosing one to prove a round by."""

from collections.abc import Callable
from pathlib import Path

from roundproof_engine.round import PlayerKey
from roundproof_ledger.errors import NotSqlite
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_ledger.store.cosigned import replace_cosigned
from roundproof_ledger.store.database import is_being_written
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_replay.audit.audit import Audit, PitAudit, audit
from roundproof_replay.rounds.evidence import Evidence, gather
from roundproof_replay.rounds.record import find_pit
from roundproof_replay.trust import Trust, check_witnessed, newest_checkpoint
from roundproof_schemas.errors import BadInput, Tampered, Unfinished


def audit_and_sign(
    source: Source,
    pit: str,
    signer: Signer,
    progress: Progress = lambda _: None,
    trust: Trust | None = None,
    cosign: Callable[[Store, Checkpoint], Checkpoint] = lambda _, signed: signed,
) -> tuple[Checkpoint | None, Audit]:
    """A checkpoint of the whole pit, unless its audit has findings."""
    signed: list[Checkpoint] = []

    def finish(store: Store, report: Audit) -> None:
        signed[:] = [cosign(store, sign(report.pits[0], signer))]

    report = audit(source, pit, trust, progress, finish)
    return None if report.findings else signed[0], report


def sign(audited: PitAudit, signer: Signer) -> Checkpoint:
    return Checkpoint.sign(audited.pit, audited.entries, bytes.fromhex(audited.root or ""), signer)


def check_can_keep(place: Path | str) -> Path:
    """The ledger file in which a checkpoint may be stored. Text is Kafka's address."""
    instead = "Leave out --store, and give the printed note to `evidence` as --checkpoint."
    if not isinstance(place, Path):
        raise BadInput(f"Kafka holds no checkpoints: an archive of it does. {instead}")
    if is_location(place):
        raise BadInput(f"Volumes are never changed, and each manifest has a checkpoint. {instead}")
    try:
        if str(place) == "-" or (place.exists() and not (place.is_file() or place.is_dir())):
            raise NotSqlite
        with Store.reading(place) as store:
            is_a_workers = store.follows_kafka() and not store.is_searchable
    except NotSqlite:
        raise BadInput(
            f"{place} is no ledger file, and an export holds no checkpoints. {instead}"
        ) from None
    if is_a_workers:
        raise BadInput(f"{place} is a worker's own file, which only it may write. {instead}")
    if is_being_written(place):
        raise Unfinished(
            f"Another process, such as an archiver, is writing {place}. An archiver with --key "
            "signs the file itself; otherwise try again when that process has finished."
        )
    return place


def keep_in_file(ledger: Path, signed: Checkpoint, *, is_cosigned: bool = False) -> None:
    """The kept one is what shows a rewritten history, so only an extension may replace it."""
    with Store.writing(check_can_keep(ledger)) as store:
        tree, kept = Tree(store, signed.pit), Checkpoint.latest(store, signed.pit)
        signed.check_root(tree, store.size_of(signed.pit))
        if kept and (kept.size > signed.size or tree.root(kept.size) != kept.root):
            problem = (
                f"The first {signed.size} entries of pit {signed.pit} do not extend the checkpoint "
                f"at entry {kept.size} that {ledger} holds, so nothing was stored. Audit the pit "
                "with --trust."
            )
            raise Tampered(None, None, problem)
        signed.keep(store)
        if is_cosigned:
            replace_cosigned(store.sql, signed.pit, {signed.size: signed.note})
        store.commit()


def kept_checkpoint(source: Source, pit: str, policy: Policy | None = None) -> Checkpoint:
    """The latest that is stored in the file, or that of the newest volume."""
    with reading(source, pit) as store:
        store.volumes_of(pit)  # It says so, if a location's newest volume is damaged.
        if kept := newest_checkpoint(store, pit, policy):
            return kept
    raise BadInput(f"The ledger holds no checkpoint of pit {pit}; give --key to sign one.")


def evidence_of(
    store: Store,
    round_id: str,
    pit: str | None,
    given: Checkpoint | None,
    only: PlayerKey | None,
    policy: Policy | None = None,
) -> Evidence:
    """Under `given`, or else the store's newest. `given` also says which pit's round is meant."""
    if given and not pit and given.pit in store.pits_with_round(round_id):
        pit = given.pit
    head = find_pit(store, round_id, pit)
    if given and policy:
        check_witnessed(given, policy)
    if not (checkpoint := given or newest_checkpoint(store, head.pit, policy)):
        raise BadInput(
            "The ledger holds no checkpoint; make one with `roundproof checkpoint`. Give its note "
            "as --checkpoint, or keep it in a ledger file with --store."
        )
    return gather(store, head, round_id, checkpoint, only)
