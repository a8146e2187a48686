"""Signing a checkpoint, only ever over audited entries, and choosing one to prove a round by."""

from roundproof_engine.round import PlayerKey
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.audit import PitAudit, audit
from roundproof_replay.findings import Finding
from roundproof_replay.rounds.evidence import Evidence, gather
from roundproof_replay.rounds.record import find_pit
from roundproof_schemas.errors import BadInput


def audit_and_sign(
    source: Source, pit: str, signer: Signer, progress: Progress = lambda _: None
) -> tuple[Checkpoint | None, list[Finding]]:
    """A checkpoint of the whole pit, or the findings for which there is none."""
    report = audit(source, pit, progress=progress)
    if report.findings:
        return None, report.findings
    (audited,) = report.pits
    return sign(audited, signer), []


def sign(audited: PitAudit, signer: Signer) -> Checkpoint:
    return Checkpoint.sign(audited.pit, audited.entries, bytes.fromhex(audited.root or ""), signer)


def kept_checkpoint(source: Source, pit: str) -> Checkpoint:
    """The latest that the archiver left in the file."""
    with reading(source, pit) as store:
        if kept := Checkpoint.latest(store, pit):
            return kept
    raise BadInput(f"The ledger holds no checkpoint of pit {pit}; give --key to sign one.")


def evidence_of(
    store: Store, round_id: str, pit: str | None, given: Checkpoint | None, only: PlayerKey | None
) -> Evidence:
    """Under `given`, or else the store's latest. `given` also says which pit's round is meant."""
    if given and not pit and given.pit in store.pits_with_round(round_id):
        pit = given.pit
    head = find_pit(store, round_id, pit)
    if not (checkpoint := given or Checkpoint.latest(store, head.pit)):
        raise BadInput("The ledger holds no checkpoint; make one with `roundproof checkpoint`.")
    return gather(store, head, round_id, checkpoint, only)
