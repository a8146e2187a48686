"""Signing events."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from msgspec.json import encode

from roundproof_ledger.proofs.keys import Signer
from roundproof_schemas.parsing import parse_object
from roundproof_schemas.signed.signatures import check_numbers, message_of


def signed(text: bytes, signers: Iterable[Signer]) -> bytes:
    """A version 2 event, with these signatures after any that it has. It is not validated."""
    fields = parse_object(text)
    check_numbers(text)
    message = message_of(fields)
    signatures: dict[str, Any] = {each["key"]: each for each in fields.get("signatures") or ()}
    for signer in signers:
        key = str(signer.verifier)
        signatures[key] = {"key": key, "sig": b64encode(signer.sign(message)).decode()}
    return encode(fields | {"signatures": list(signatures.values())})
