"""C2SP signed notes with Ed25519 keys, in the text forms of Go's `sumdb/note`."""

import re
from base64 import b64encode
from collections.abc import Iterable

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from roundproof_ledger.proofs.keys import Signer
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.signed.keys import NAME, Verifier, exact_base64

MAX_NOTE_BYTES = 64 * 1024
_SIGNATURE = re.compile(rf"\u2014 ({NAME}) ([A-Za-z0-9+/]+=*)")


def signed_note(text: str, signer: Signer) -> str:
    signature = b64encode(signer.verifier.id + signer.sign(text.encode())).decode()
    return f"{text}\n\u2014 {signer.verifier.name} {signature}\n"


def split_note(note: str) -> tuple[str, list[tuple[str, bytes]]]:
    """The text, and each signature with its key's name. Raises ValueError if it is no note."""
    text, blank, rest = note.rpartition("\n\n")
    matches = [_SIGNATURE.fullmatch(line) for line in rest.split("\n")[:-1]]
    if not blank or not matches or not all(matches) or not rest.endswith("\n"):
        raise ValueError("it does not end with a blank line and then signatures")
    return text + "\n", [(match[1], exact_base64(match[2])) for match in matches if match]


def trusted_signer(note: str, trusted: Iterable[Verifier]) -> str:
    """The name of a trusted key that signed it. Signatures by other keys are ignored."""
    text, signatures = split_note(note)
    keys, signers = {(key.name, key.id): key for key in trusted}, []
    for name, signature in signatures:
        if key := keys.get((name, signature[:4])):
            try:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature[4:], text.encode())
            except InvalidSignature:
                raise Tampered(None, None, f"The checkpoint is not what {name} signed.") from None
            signers.append(name)
    if not signers:
        raise Unfinished("The checkpoint has no signature from a key that you trust.")
    return signers[0]
