"""Where one witness stands with one pit, and asking it to move on."""

import asyncio
import time

import aiohttp

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.witnesses import Cosignature, Witness
from roundproof_services.http_client import new_session
from roundproof_services.witnessing.protocol import (
    Ahead,
    Fork,
    NotCosigned,
    OtherSize,
    add_checkpoint,
)
from roundproof_services.witnessing.provers import Prover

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
    def __init__(self, line: Line, prove: Prover) -> None:
        self.witness = line.witness
        self.trouble: NotCosigned | None = None
        """Why it did not cosign the last that it was offered."""
        self.fork: Fork | None = None
        """It stands until the witness cosigns again, even if the witness is then away."""
        self._line, self._prove = line, prove
        self._size = 0
        """Of the last checkpoint that it cosigned. It corrects a wrong guess."""
        self._pause, self._rests_until = FIRST_PAUSE_SECONDS, 0.0

    def is_due(self, checkpoint: Checkpoint) -> bool:
        """One that was ahead is asked as soon as the archive is level, or it is ahead again."""
        is_level = isinstance(self.trouble, Ahead) and checkpoint.size >= self._size
        return is_level or time.monotonic() >= self._rests_until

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
            needs_proof = 0 < old_size < checkpoint.size
            proof = await self._prove(checkpoint, old_size) if needs_proof else []
            try:
                return await add_checkpoint(
                    self._line.session, self.witness, checkpoint, old_size, proof
                )
            except OtherSize as other:
                self._size, last = other.size, other
            if self._size > checkpoint.size:
                raise Ahead(self._size, checkpoint.size)
        raise last
