"""Checkpoints that the reader brings, and the keys and witnesses by which the reader believes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import all_verifiers
from roundproof_ledger.proofs.notes import trusted_signer
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.proofs.witnesses import Cosignature
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_schemas.signed.keys import Verifier

Accepted = TypeVar("Accepted")


class NotWitnessed(Unfinished):
    """No checkpoint is as the policy asks."""


class Signed(NamedTuple):
    """A checkpoint with a trusted signature, and with its quorum if there is a policy."""

    checkpoint: Checkpoint
    signer: str
    cosignatures: Sequence[Cosignature] = ()


@dataclass(frozen=True, slots=True)
class Trust:
    keys: Sequence[Verifier]
    """With those of the policy's logs."""
    checkpoints: Sequence[Checkpoint] = ()
    """If none is given, those in the ledger file are used."""
    since: Sequence[Checkpoint] = ()
    """An audit takes all that these cover as right. A pit has at most one."""
    policy: Policy | None = None

    @classmethod
    def of(
        cls,
        keys: Iterable[str],
        notes: Iterable[Path] = (),
        since: Iterable[Path] = (),
        policy_file: Path | None = None,
    ) -> Self | None:
        policy = Policy.load(policy_file) if policy_file else None
        verifiers = [*all_verifiers(keys), *(policy.logs if policy else ())]
        checkpoints = [Checkpoint.load(path) for path in notes]
        starts: dict[str, Checkpoint] = {}
        for start in map(Checkpoint.load, since):
            if starts.setdefault(start.pit, start) != start:
                raise BadInput(
                    f"--since names two checkpoints of pit {start.pit}. Give the one to start "
                    "from, and any other as --checkpoint."
                )
        if policy and not verifiers:
            raise BadInput(f"{policy_file} lists no log, so give the signer's key as --trust.")
        if (checkpoints or starts) and not verifiers:
            raise BadInput("A checkpoint proves nothing without its signer's key: give --trust.")
        return cls(verifiers, checkpoints, list(starts.values()), policy) if verifiers else None

    def start_of(self, pit: str) -> Signed | None:
        return next((self.believe(each) for each in self.since if each.pit == pit), None)

    def believe(self, checkpoint: Checkpoint) -> Signed:
        keys = self.policy and _pinned_keys(self.policy, checkpoint)
        signer = trusted_signer(checkpoint.note, keys or self.keys)
        return Signed(
            checkpoint, signer, _quorum_on(checkpoint, self.policy) if self.policy else ()
        )

    def signed_for(self, store: Store, pit: str) -> list[Signed]:
        """Smallest first, and at least one."""
        if self.policy and not any(each.pit == pit for each in self.checkpoints):
            return [_newest_witnessed(store, pit, self.believe)]
        given = self.checkpoints or filter(None, [Checkpoint.latest(store, pit)])
        signed = [self.believe(checkpoint) for checkpoint in given if checkpoint.pit == pit]
        if not signed:
            others = ", ".join(sorted({checkpoint.pit for checkpoint in self.checkpoints}))
            raise Unfinished(
                f"No checkpoint is for pit {pit}{f', only for {others}' * bool(others)}."
            )
        return sorted(signed, key=lambda each: each.checkpoint.size)


def newest_checkpoint(store: Store, pit: str, policy: Policy | None) -> Checkpoint | None:
    """The one to prove rounds by. Under a policy it has its quorum, or `NotWitnessed` is raised."""
    if policy:
        return _newest_witnessed(store, pit, partial(check_witnessed, policy=policy))
    return Checkpoint.latest(store, pit)


def check_witnessed(checkpoint: Checkpoint, policy: Policy) -> Checkpoint:
    """For a reader with no key of its own: if the policy lists no log, only cosignatures count."""
    if keys := _pinned_keys(policy, checkpoint):
        trusted_signer(checkpoint.note, keys)
    _quorum_on(checkpoint, policy)
    return checkpoint


def _newest_witnessed(store: Store, pit: str, accept: Callable[[Checkpoint], Accepted]) -> Accepted:
    """Of those that the ledger holds. `accept` raises `Unfinished` to pass one over."""
    latest, lack = Checkpoint.latest(store, pit), None
    for checkpoint in chain(filter(None, [latest]), Checkpoint.cosigned(store, pit)):
        try:
            if checkpoint.pit == pit:
                return accept(checkpoint)
        except Unfinished as error:
            if lack is None or checkpoint is not latest:  # A cosigned one comes nearer.
                lack = error
    cause = f" {lack}" if lack else " The ledger holds none at all."
    raise NotWitnessed(f"No checkpoint of pit {pit} meets the policy.{cause}")


def _pinned_keys(policy: Policy, checkpoint: Checkpoint) -> list[Verifier]:
    """Witnesses would follow a second history under another origin, so no other will do."""
    keys = policy.keys_of(checkpoint.origin)
    if policy.logs and not keys:
        raise NotWitnessed(
            f"The checkpoint's origin, {checkpoint.origin}, is no log of the policy."
        )
    return keys


def _quorum_on(checkpoint: Checkpoint, policy: Policy) -> list[Cosignature]:
    cosignatures = policy.cosignatures_on(checkpoint)
    if not policy.is_met_by([each.witness for each in cosignatures]):
        names = ", ".join(each.witness.name for each in cosignatures)
        seen = f"only {names}" if names else "none of its witnesses"
        raise NotWitnessed(
            f"The checkpoint at entry {checkpoint.size:,} lacks the policy's quorum: {seen} "
            "cosigned it."
        )
    return cosignatures
