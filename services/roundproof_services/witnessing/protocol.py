"""One request of C2SP's `tlog-witness`, and what its answer means."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace

import aiohttp

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.witnesses import Cosignature, Witness
from roundproof_schemas.errors import Tampered
from roundproof_services.http_client import NO_ANSWER, body_of, cause_of

ANSWER_SECONDS = 10


class NotCosigned(Exception):
    """Its text follows the witness's name."""


class OtherSize(NotCosigned):
    def __init__(self, size: int) -> None:
        super().__init__("keeps seeing newer checkpoints from another archiver")
        self.size = size
        """Of the last checkpoint that it cosigned."""


class Ahead(NotCosigned):
    def __init__(self, size: int, ours: int) -> None:
        super().__init__(
            f"has cosigned {size:,} entries, and this ledger has only {ours:,}: another archiver "
            "is ahead, or entries were lost"
        )


class Fork(NotCosigned):
    def __init__(self, size: int) -> None:
        super().__init__(f"has cosigned other entries 1 to {size:,} than this ledger has")


async def add_checkpoint(
    session: aiohttp.ClientSession,
    witness: Witness,
    checkpoint: Checkpoint,
    old_size: int,
    proof: Sequence[bytes],
) -> Cosignature:
    """`proof` must be sound, since its refusal is taken for a fork. Raises `NotCosigned`."""
    lines = [f"old {old_size}", *(b64encode(each).decode() for each in proof), "", checkpoint.note]
    try:
        async with session.post(
            f"{(witness.url or '').rstrip('/')}/add-checkpoint",
            data="\n".join(lines).encode(),
            timeout=aiohttp.ClientTimeout(total=ANSWER_SECONDS),
            allow_redirects=False,
        ) as answer:
            status, body = answer.status, await body_of(answer)
    except NO_ANSWER as error:
        raise NotCosigned(f"is away: {cause_of(error)}") from None
    if status == 200:
        return _cosignature_in(body, witness, checkpoint)
    if status == 409 and re.fullmatch(rb"[0-9]{1,18}\n?", body):
        if (size := int(body)) != old_size:
            raise OtherSize(size)
        if size == checkpoint.size:
            raise Fork(size)
    if status == 422 and old_size:
        raise Fork(old_size)
    if status in (403, 404):
        raise NotCosigned(f"does not know this log, or its key (HTTP {status})")
    raise NotCosigned(f"answered HTTP {status}")


def _cosignature_in(body: bytes, witness: Witness, checkpoint: Checkpoint) -> Cosignature:
    """Nothing else of the answer is kept, since it could spoil the note."""
    try:
        answered = replace(checkpoint, note=checkpoint.note + body.decode())
        found = witness.cosignature_on(answered)
    except (ValueError, Tampered):
        found = None
    if found is None or answered.text != checkpoint.text:
        raise NotCosigned("answered with no cosignature by the key that the policy gives it")
    return found
