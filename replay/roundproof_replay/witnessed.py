"""Who saw a checkpoint and when, in JSON and in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from roundproof_ledger.proofs.witnesses import Cosignature
from roundproof_replay.wording import Words


def witnessed_by(cosignatures: Sequence[Cosignature]) -> dict[str, Any]:
    return {"witnessed_by": [each.as_json() for each in cosignatures]} if cosignatures else {}


def sightings(cosignatures: Sequence[Cosignature], say: Words) -> Iterator[str]:
    for witness, at, _ in cosignatures:
        named = witness.name
        if witness.key_name != named:
            named = say("scope.witness_key", name=named, key=witness.key_name)
        yield say("scope.witnessed", witness=named, time=f"{at:%Y-%m-%d %H:%M:%S} UTC")
