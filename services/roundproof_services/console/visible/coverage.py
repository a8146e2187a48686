"""How much of a round the latest checkpoint covers, and so which evidence can be downloaded."""

import shlex
from dataclasses import dataclass, field, replace

from roundproof_engine.round import PlayerKey
from roundproof_ledger.errors import VolumeMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.rounds.record import RoundRecord, controls_named, rules_named
from roundproof_replay.rounds.replay import check_inclusion
from roundproof_replay.trust import NotWitnessed, newest_checkpoint
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_services.console.problems import StoreTrouble
from roundproof_services.console.visible.limit import Limit

PROOFS_TRIED = 500
"""Of a round's latest entries. Trying all of the largest round's would take seconds."""


@dataclass(slots=True)
class Coverage:
    late: set[PlayerKey | None] = field(default_factory=lambda: {None})
    """Whose entries cannot be proved. None stands for the table's, which all evidence needs."""
    has_whole_round: bool = False
    gap: str | None = None
    """The phrase for what is not yet signed."""
    advice: str | None = None
    """The phrase for what to do."""
    command: str | None = None

    def has(self, player: PlayerKey) -> bool:
        return not self.late & {None, player}


def coverage_of(
    store: Store,
    head: Head,
    round_id: str,
    record: RoundRecord | None,
    limit: Limit,
    policy: Policy | None,
) -> Coverage:
    """`record` is None if the round could not be read."""
    try:
        if not (checkpoint := newest_checkpoint(store, head.pit, policy)):
            return _advised(Coverage(gap="signing.none"), store, head, limit)
        if record is None:
            is_late = policy and (store.last_of(head, round_id) or 0) > checkpoint.size
            return _unwitnessed() if is_late else Coverage(advice="signing.damaged")
        _try_proofs(store, head, record, checkpoint)
        events = (each.entry for each in record.events)
        owners = {owner_of(each) for each in events if each.seq + each.caused > checkpoint.size}
    except (StoreTrouble, VolumeMissing):
        return Coverage(advice="signing.no_volumes")
    except NotWitnessed:
        return _unwitnessed()
    except (Tampered, Unfinished):
        return Coverage(advice="signing.damaged")
    if not (late := {each for each in owners if each is None or limit.shows(each)}):
        return Coverage(late, has_whole_round=not limit.is_set)
    if policy:
        return replace(_unwitnessed(), late=late)
    gap = "signing.newer" if record.entries[0].seq > checkpoint.size else "signing.partly"
    return _advised(Coverage(late, gap=gap), store, head, limit)


def _unwitnessed() -> Coverage:
    return Coverage(gap="signing.unwitnessed", advice="signing.witnesses")


def _try_proofs(store: Store, head: Head, record: RoundRecord, checkpoint: Checkpoint) -> None:
    if not (record.signed and record.signed.checkpoint == checkpoint):  # Else its replay did.
        terms = rules_named(record.entries) | controls_named(record.entries)
        seqs = [*terms, *(entry.seq for entry in record.entries[-PROOFS_TRIED:])]
        check_inclusion(store, head, seqs, checkpoint)


def _advised(coverage: Coverage, store: Store, head: Head, limit: Limit) -> Coverage:
    if limit.is_set:
        coverage.advice = "signing.ask"
    elif store.has_flag("copy") or store.source_of(head.pit):
        coverage.advice = "signing.archiver"
    else:
        place = shlex.join(["--ledger", str(store.path), "--pit", head.pit])
        coverage.advice = "signing.command"
        coverage.command = f"roundproof checkpoint {place} --key audit.key --store"
    return coverage
