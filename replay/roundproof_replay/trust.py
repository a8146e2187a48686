"""Checkpoints that the reader brings, and the keys by which the reader believes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import verifiers_in
from roundproof_ledger.proofs.notes import trusted_signer
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_schemas.signed.keys import Verifier


class Signed(NamedTuple):
    """A checkpoint with a trusted signature."""

    checkpoint: Checkpoint
    signer: str


@dataclass(frozen=True, slots=True)
class Trust:
    keys: Sequence[Verifier]
    checkpoints: Sequence[Checkpoint] = ()
    """If none is given, those in the ledger file are used."""
    since: Sequence[Checkpoint] = ()
    """An audit takes all that these cover as right. A pit has at most one."""

    @classmethod
    def of(
        cls, keys: Iterable[str], notes: Iterable[Path] = (), since: Iterable[Path] = ()
    ) -> Self | None:
        verifiers = [verifier for given in keys for verifier in verifiers_in(given)]
        checkpoints = [Checkpoint.load(path) for path in notes]
        starts: dict[str, Checkpoint] = {}
        for start in map(Checkpoint.load, since):
            if starts.setdefault(start.pit, start) != start:
                raise BadInput(
                    f"--since names two checkpoints of pit {start.pit}. Give the one to start "
                    "from, and any other as --checkpoint."
                )
        if (checkpoints or starts) and not verifiers:
            raise BadInput("A checkpoint proves nothing without its signer's key: give --trust.")
        return cls(verifiers, checkpoints, list(starts.values())) if verifiers else None

    def start_of(self, pit: str) -> Signed | None:
        return next((self.believe(each) for each in self.since if each.pit == pit), None)

    def believe(self, checkpoint: Checkpoint) -> Signed:
        return Signed(checkpoint, trusted_signer(checkpoint.note, self.keys))

    def signed_for(self, store: Store, pit: str) -> list[Signed]:
        """Smallest first, and at least one."""
        given = self.checkpoints or filter(None, [Checkpoint.latest(store, pit)])
        signed = [self.believe(checkpoint) for checkpoint in given if checkpoint.pit == pit]
        if not signed:
            others = ", ".join(sorted({checkpoint.pit for checkpoint in self.checkpoints}))
            raise Unfinished(
                f"No checkpoint is for pit {pit}{f', only for {others}' * bool(others)}."
            )
        return sorted(signed, key=lambda each: each.checkpoint.size)
