"""A witness's key and its cosignatures, as C2SP's `tlog-cosignature` has them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple, Self

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import has_signed
from roundproof_ledger.proofs.notes import split_note
from roundproof_schemas.errors import Tampered
from roundproof_schemas.fields import utc_text
from roundproof_schemas.signed.keys import ED25519, NAME, exact_base64, is_private

COSIGNATURE_V1 = b"\x04"
_KEY = re.compile(rf"({NAME})\+([0-9a-f]{{8}})\+([A-Za-z0-9+/]+=*)")
_LAST_SECOND = int(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp())


@dataclass(frozen=True, slots=True)
class Witness:
    name: str
    """In its policy."""
    key_name: str
    key: bytes
    """A byte for its type, and then the public key."""
    url: str | None = None

    @classmethod
    def parse(cls, name: str, text: str, url: str | None = None) -> Self:
        """Raises ValueError, with the cause."""
        if is_private(text):
            raise ValueError("that is a private key, which must stay secret")
        if not (parts := _KEY.fullmatch(text)):
            raise ValueError("a witness's key has the form NAME+ID+KEY")
        witness = cls(name, parts[1], exact_base64(parts[3]), url)
        if witness.key[:1] == ED25519:
            raise ValueError("that is a log's kind of key (type 1); a witness's has type 4")
        if witness.is_known and (len(witness.key) != 33 or witness.id.hex() != parts[2]):
            raise ValueError("the witness's key is damaged: its id does not fit the rest of it")
        return witness

    @property
    def is_known(self) -> bool:
        """Whether its kind of cosignature is one that can be checked here."""
        return self.key[:1] == COSIGNATURE_V1

    @property
    def id(self) -> bytes:
        return sha256(f"{self.key_name}\n".encode() + self.key).digest()[:4]

    def cosignature_on(self, checkpoint: Checkpoint) -> "Cosignature | None":
        """Its earliest. Raises `Tampered` for one in its name that it did not make."""
        text, signatures = split_note(checkpoint.note)
        found = []
        for name, signature in signatures if self.is_known else ():
            if (name, signature[:4]) == (self.key_name, self.id):
                seconds = int.from_bytes(signature[4:12])
                message = f"cosignature/v1\ntime {seconds}\n{text}".encode()
                if not has_signed(self.key[1:], signature[12:], message):
                    raise Tampered(None, None, f"The checkpoint is not what {name} cosigned.")
                if seconds <= _LAST_SECOND:
                    found.append(Cosignature(self, datetime.fromtimestamp(seconds, UTC), signature))
        return min(found, key=lambda each: each.at, default=None)


class Cosignature(NamedTuple):
    witness: Witness
    at: datetime
    signature: bytes
    """As its line holds it, with the key's id and the time."""

    def as_json(self) -> dict[str, str]:
        return {"name": self.witness.name, "key": self.witness.key_name, "at": utc_text(self.at)}
