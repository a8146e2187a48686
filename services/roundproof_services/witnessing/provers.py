"""Consistency proofs for witnesses. One from an old size may have to fetch old volumes."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.sealing import OpenLedger
from roundproof_schemas.errors import RoundproofError, Tampered
from roundproof_services.witnessing.protocol import NotCosigned

Prover = Callable[[Checkpoint, int], Awaitable[list[bytes]]]
"""From an old size to a checkpoint. Raises `NotCosigned`."""


def proving_here(ledger: OpenLedger) -> Prover:
    """For a ledger that is already open, which threads cannot share."""

    async def prove(checkpoint: Checkpoint, old_size: int) -> list[bytes]:
        return _proof(ledger, checkpoint, old_size)

    return prove


def proving_in_threads(ledger: OpenLedger) -> Prover:
    """So that a store that hangs stops no other witness. As daemons, they keep no process alive."""

    def run(proof: Future[list[bytes]], checkpoint: Checkpoint, old_size: int) -> None:
        if proof.set_running_or_notify_cancel():
            try:
                proof.set_result(_proof(ledger, checkpoint, old_size))
            except Exception as error:
                proof.set_exception(error)

    def prove(checkpoint: Checkpoint, old_size: int) -> Awaitable[list[bytes]]:
        proof = Future[list[bytes]]()
        threading.Thread(target=run, args=(proof, checkpoint, old_size), daemon=True).start()
        return asyncio.wrap_future(proof)

    return prove


def _proof(ledger: OpenLedger, checkpoint: Checkpoint, old_size: int) -> list[bytes]:
    try:
        with ledger() as store:
            return _checked_proof(store, checkpoint, old_size)
    except RoundproofError as error:
        cause = str(error).rstrip(".")
        raise NotCosigned(
            f"needs a proof from entry {old_size:,}, which cannot be made. {cause}"
        ) from None


def _checked_proof(store: Store, checkpoint: Checkpoint, old_size: int) -> list[bytes]:
    """A witness's refusal of it is taken for a fork."""
    tree = Tree(store, checkpoint.pit)
    if not tree.extends(old_size, tree.root(old_size), checkpoint.size, checkpoint.root):
        raise Tampered(None, None, "The ledger's own hashes do not give its checkpoint.")
    return tree.consistency_proof(old_size, checkpoint.size)
