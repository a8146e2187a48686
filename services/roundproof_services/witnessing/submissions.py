"""Where one witness stands with one pit, and asking it to move on."""

import asyncio
import time

import aiohttp

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.proofs.witnesses import Cosignature, Witness
from roundproof_ledger.volumes.sealing import OpenLedger
from roundproof_schemas.errors import RoundproofError
from roundproof_services.http_client import new_session
from roundproof_services.witnessing.protocol import Fork, NotCosigned, OtherSize, add_checkpoint

REQUESTS_AT_ONCE = 8
SIZES_TRIED = 4
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 15


class Line:
    """To one witness. Each has its own, so that one which hangs takes no other's connections."""

    def __init__(self, witness: Witness) -> None:
        self.witness = witness
        self.session: aiohttp.ClientSession = new_session()
        self.turns = asyncio.Semaphore(REQUESTS_AT_ONCE)


class Submissions:
    def __init__(self, line: Line, ledger: OpenLedger) -> None:
        self.witness = line.witness
        self.trouble: NotCosigned | None = None
        """Why it did not cosign the last that it was offered."""
        self.fork: Fork | None = None
        """It stands until the witness cosigns again, even if the witness is then away."""
        self._line, self._ledger = line, ledger
        self._size = 0
        """Of the last checkpoint that it cosigned. It corrects a wrong guess."""
        self._pause, self._rests_until = FIRST_PAUSE_SECONDS, 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    async def submit(self, checkpoint: Checkpoint) -> Cosignature | None:
        try:
            async with self._line.turns:
                cosignature = await self._from_its_size(checkpoint)
        except NotCosigned as trouble:
            self.trouble, self._rests_until = trouble, time.monotonic() + self._pause
            self.fork = trouble if isinstance(trouble, Fork) else self.fork
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
            return None
        self.trouble = self.fork = None
        self._size, self._pause = checkpoint.size, FIRST_PAUSE_SECONDS
        return cosignature

    async def _from_its_size(self, checkpoint: Checkpoint) -> Cosignature:
        """A witness that said it was ahead is asked again, in case it was wrong."""
        for _ in range(SIZES_TRIED):
            old_size = self._size if self._size <= checkpoint.size else 0
            proof = self._proof(checkpoint, old_size)
            try:
                return await add_checkpoint(
                    self._line.session, self.witness, checkpoint, old_size, proof
                )
            except OtherSize as other:
                self._size, last = other.size, other
            if self._size > checkpoint.size:
                raise NotCosigned(
                    f"has cosigned {self._size:,} entries, and this ledger has only "
                    f"{checkpoint.size:,}: another archiver is ahead, or entries were lost"
                )
        raise last

    def _proof(self, checkpoint: Checkpoint, old_size: int) -> list[bytes]:
        if old_size in (0, checkpoint.size):
            return []
        try:
            with self._ledger() as store:
                tree = Tree(store, checkpoint.pit)
                if tree.extends(old_size, tree.root(old_size), checkpoint.size, checkpoint.root):
                    return tree.consistency_proof(old_size, checkpoint.size)
        except RoundproofError as error:
            cause = str(error).rstrip(".")
        else:
            cause = "The ledger's own hashes do not give its checkpoint"
        raise NotCosigned(f"needs a proof from entry {old_size:,}, which cannot be made. {cause}")
