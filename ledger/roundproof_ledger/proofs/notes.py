"""C2SP signed notes with Ed25519 keys, in the text forms of Go's `sumdb/note`."""

import re
from base64 import b64encode
from collections.abc import Collection

from roundproof_ledger.proofs.keys import Signer, has_signed
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.signed.keys import NAME, Verifier, exact_base64

MAX_NOTE_BYTES = 64 * 1024
_SIGNATURE = re.compile(rf"\u2014 ({NAME}) ([A-Za-z0-9+/]+=*)")


def signed_note(text: str, signer: Signer, name: str | None = None) -> str:
    """`name` is used in place of the key's own."""
    key = Verifier(name or signer.verifier.name, signer.verifier.public)
    return f"{text}\n{signature_line(key.name, key.id + signer.sign(text.encode()))}"


def signature_line(name: str, signature: bytes) -> str:
    return f"\u2014 {name} {b64encode(signature).decode()}\n"


def split_note(note: str) -> tuple[str, list[tuple[str, bytes]]]:
    """The text, and each signature with its key's name. Raises ValueError if it is no note."""
    text, blank, rest = note.rpartition("\n\n")
    matches = [_SIGNATURE.fullmatch(line) for line in rest.split("\n")[:-1]]
    if not blank or not matches or not all(matches) or not rest.endswith("\n"):
        raise ValueError("it does not end with a blank line and then signatures")
    return text + "\n", [(match[1], exact_base64(match[2])) for match in matches if match]


def trusted_signer(note: str, trusted: Collection[Verifier]) -> str:
    """The name of a trusted key that signed it, under that name or under the note's first line."""
    text, signatures = split_note(note)
    origin, signers = text.partition("\n")[0], []
    keys = {(origin, Verifier(origin, key.public).id): key for key in trusted}
    keys |= {(key.name, key.id): key for key in trusted}
    for name, signature in signatures:
        if key := keys.get((name, signature[:4])):
            if not has_signed(key.public, signature[4:], text.encode()):
                raise Tampered(None, None, f"The checkpoint is not what {key.name} signed.")
            signers.append(key.name)
    if not signers:
        raise Unfinished("The checkpoint has no signature from a key that you trust.")
    return signers[0]
