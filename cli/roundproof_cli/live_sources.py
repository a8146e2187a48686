"""The options of a command that reads Kafka, and may take its older entries from a copy."""

import os
from pathlib import Path

from roundproof_cli import options
from roundproof_client.sources import Copy
from roundproof_ledger.proofs.keys import all_verifiers
from roundproof_schemas.errors import BadInput


def place_and_copy(
    ledger: Path | None, kafka: str | None, volumes: str | None, trust: list[str] | None
) -> tuple[Path | str, Copy | None]:
    """Only the flag --ledger names a copy. Its variable names an embedded ledger, as it always has.

    The variable for volumes counts only with a trusted key, since it also says where they moved to.
    """
    place = kafka if ledger and kafka else options.one_of(ledger, kafka)
    if isinstance(place, Path):
        if volumes:
            raise BadInput("--volumes goes with --kafka. To read volumes alone, give --ledger.")
        return place, None
    trust = trust or os.environ.get("ROUNDPROOF_TRUST", "").split()
    if volumes and not trust:
        raise BadInput("--volumes needs --trust, with the key of the archiver that seals them.")
    volumes = volumes or (os.environ.get("ROUNDPROOF_VOLUMES") if trust else None)
    if not (ledger or volumes):
        return place, None
    return place, Copy(ledger, volumes, all_verifiers(trust))
