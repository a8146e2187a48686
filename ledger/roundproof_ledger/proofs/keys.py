"""Key files. No error here quotes a private key or a passphrase.

One without a passphrase is in the text form of Go's `sumdb/note`. One with a passphrase has the
same name and id, and its seed in a libsodium secret box, under a key from Argon2id.
"""

import os
import re
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from roundproof_ledger.errors import UnknownVersion
from roundproof_ledger.files.text import read_small
from roundproof_schemas.errors import BadInput
from roundproof_schemas.signed.keys import (
    ED25519,
    KEY,
    LOCKED,
    NAME,
    PRIVATE,
    Verifier,
    is_private,
    key_parts,
)

MAX_KEY_FILE_BYTES = 64 * 1024
_LOCKED_KEY = re.compile(rf"({NAME})\+([0-9a-f]{{8}})\+([A-Za-z0-9+/]{{119}}=)")
_LOCK_VERSION, _SALT_BYTES = b"\x01", 16
_ARGON2_PASSES, _ARGON2_BYTES = 3, 128 << 20

AskPassphrase = Callable[[Path], str]


def _no_passphrase(path: Path) -> str:
    raise BadInput(f"The key in {path} has a passphrase, and none was given.")


class Signer:
    def __init__(self, name: str, seed: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.verifier = Verifier(name, self._key.public_key().public_bytes_raw())
        self.origin: str | None = None
        """The start of its checkpoints' origins, if not the default."""

    @classmethod
    def create(cls, name: str, path: Path, passphrase: str | None = None) -> Self:
        if not is_key_name(name):
            raise BadInput("A key's name has no spaces and no '+', such as audit.example.com.")
        seed = os.urandom(32)
        signer = cls(name, seed)
        start, secret = (
            (LOCKED, _locked(seed, passphrase)) if passphrase else (PRIVATE, ED25519 + seed)
        )
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise BadInput(f"{path} exists, and a key is never overwritten.") from None
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(f"{start}{name}+{signer.verifier.id.hex()}+{b64encode(secret).decode()}\n")
            file.flush()
            os.fsync(descriptor)
        return signer

    @classmethod
    def load(cls, path: Path, ask: AskPassphrase = _no_passphrase) -> Self:
        if is_private(str(path)):
            raise BadInput(
                "Give the name of a private key's file, never the key itself. That one may now be "
                "in your shell's history, so replace it."
            )
        text = read_small(path, MAX_KEY_FILE_BYTES).strip()
        if text.startswith(PRIVATE):
            name, key_id, seed = key_parts(text.removeprefix(PRIVATE), "private key")
        elif text.startswith(LOCKED) and (parts := _LOCKED_KEY.fullmatch(text[len(LOCKED) :])):
            name, key_id, seed = parts[1], parts[2], _unlocked(b64decode(parts[3]), path, ask)
        else:
            raise BadInput(f"{path} is not a private key from `roundproof keygen`.")
        signer = cls(name, seed)
        signer.verifier.with_id(key_id)
        return signer

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message)


def is_key_name(name: str) -> bool:
    return bool(re.fullmatch(NAME, name)) and name.isprintable()


def has_signed(public: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def is_among(signer: str, keys: Iterable[Verifier]) -> bool:
    """Whatever its name, since a key signs under each of its origins too."""
    public = Verifier.parse(signer).public
    return any(key.public == public for key in keys)


def verifiers_in(given: str, flag: str = "--trust") -> list[Verifier]:
    """`given` is a key, or the name of a file with one on each line."""
    if KEY.fullmatch(given.strip()) or is_private(given):
        return [Verifier.parse(given.strip())]
    if not os.path.exists(given):  # noqa: PTH110 - Path.exists raises on an over-long name.
        raise BadInput(f"{flag} takes a verifier key (NAME+ID+KEY), or a file that holds one.")
    lines = read_small(Path(given), MAX_KEY_FILE_BYTES).split()
    return [Verifier.parse(line) for line in lines or [""]]


def all_verifiers(given: Iterable[str] | None, flag: str = "--trust") -> list[Verifier]:
    return [key for each in given or () for key in verifiers_in(each, flag)]


def _locked(seed: bytes, passphrase: str) -> bytes:
    from nacl.secret import SecretBox

    salt = os.urandom(_SALT_BYTES)
    return _LOCK_VERSION + salt + SecretBox(_box_key(passphrase, salt)).encrypt(seed)


def _unlocked(locked: bytes, path: Path, ask: AskPassphrase) -> bytes:
    from nacl.exceptions import CryptoError
    from nacl.secret import SecretBox

    version, salt, box = locked[:1], locked[1 : 1 + _SALT_BYTES], locked[1 + _SALT_BYTES :]
    if version != _LOCK_VERSION:
        raise UnknownVersion(f"{path} is damaged, or was locked by a newer Roundproof: upgrade it.")
    try:
        return SecretBox(_box_key(ask(path), salt)).decrypt(box)
    except CryptoError:
        raise BadInput(f"That is not the passphrase of {path}, or the file is damaged.") from None


def _box_key(passphrase: str, salt: bytes) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    from nacl.pwhash import argon2id

    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return argon2id.kdf(32, typed, salt, _ARGON2_PASSES, _ARGON2_BYTES)
