"""Verifier keys, in the text form of Go's `sumdb/note`: NAME+ID+KEY."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Self

from pydantic import AfterValidator, Field, WithJsonSchema

from roundproof_schemas.errors import BadInput

ED25519 = b"\x01"
PRIVATE, LOCKED = "PRIVATE+KEY+", "PRIVATE+LOCKED+"
"""How the text of a private key starts, without a passphrase and with one."""
NAME = r"[^\s+\x00-\x1f]+"
KEY = re.compile(rf"({NAME})\+([0-9a-f]{{8}})\+([A-Za-z0-9+/]{{44}})")
_EVENT_NAME = r"[^\s+\x00-\x1f\x7f-\x9f]{1,128}"
"""Narrower than a checkpoint's signer may have."""
_NEUTRAL_POINT = (1).to_bytes(32, "little")


@dataclass(frozen=True, slots=True)
class Verifier:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if is_private(text):
            raise BadInput("That is a private key. Give the verifier key that `keygen` printed.")
        name, key_id, public = key_parts(text, "verifier key")
        return cls(name, public).with_id(key_id)

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64encode(ED25519 + self.public).decode()}"

    def with_id(self, key_id: str) -> Self:
        if self.id.hex() != key_id:
            raise BadInput(f"The key {self.name} is damaged: its id does not fit the rest of it.")
        return self


def is_private(text: str) -> bool:
    """A verifier key may be named PRIVATE, but its second part is then its id."""
    return text.lstrip().startswith((PRIVATE, LOCKED))


def key_parts(text: str, kind: str) -> tuple[str, str, bytes]:
    match = KEY.fullmatch(text)
    key = b64decode(match[3]) if match else b""
    if not match or key[:1] != ED25519:
        raise BadInput(f"That is not an Ed25519 {kind} of the form NAME+ID+KEY.")
    return match[1], match[2], key[1:]


def name_of(key: str) -> str:
    return key.partition("+")[0]


def exact_base64(text: str) -> bytes:
    """Only the one spelling, so that no edit to the text leaves the bytes as they were."""
    data = b64decode(text, validate=True)
    if b64encode(data).decode() != text:
        raise ValueError("it is not canonical base64")
    return data


@lru_cache(maxsize=4096)
def public_bytes_of(key: str) -> bytes:
    """Of a key that an event may hold. Its errors never quote it, in case it is a private one."""
    if is_private(key):
        raise ValueError("is a private key, which must stay secret; give its verifier key")
    try:
        name, key_id, public = key_parts(key, "key")
    except BadInput:
        raise ValueError("should be a verifier key, NAME+ID+KEY, as `keygen` prints it") from None
    _checked_name(name)
    if Verifier(name, public).id.hex() != key_id:
        raise ValueError("has a key id that does not fit the rest of it")
    if not _is_sound_point(public):
        raise ValueError("is not a sound Ed25519 key: it is off the curve, or of small order")
    return public


def _is_sound_point(point: bytes) -> bool:
    """libsodium's own test would also refuse mixed orders, which its signature check allows."""
    from nacl.bindings import crypto_core_ed25519_add as add  # Only signed events need it.
    from nacl.exceptions import CryptoError

    try:
        multiple = add(point, _NEUTRAL_POINT)
    except CryptoError:
        return False
    is_canonical = multiple == point
    for _ in range(3):  # Times the cofactor, 8.
        multiple = add(multiple, multiple)
    return is_canonical and multiple != _NEUTRAL_POINT


def _checked_name(name: str) -> str:
    if not re.fullmatch(_EVENT_NAME, name):
        raise ValueError(
            "should have a name of 1 to 128 characters, with no +, space or control character"
        )
    return name


def _checked_key(key: str) -> str:
    public_bytes_of(key)
    return key


KeyName = Annotated[
    str,
    Field(strict=True),
    AfterValidator(_checked_name),
    WithJsonSchema({"type": "string", "pattern": f"^{_EVENT_NAME}$"}),
]
Key = Annotated[
    str,
    Field(strict=True),
    AfterValidator(_checked_key),
    WithJsonSchema(
        {"type": "string", "pattern": rf"^{_EVENT_NAME}\+[0-9a-f]{{8}}\+A[A-Za-z0-9+/]{{43}}$"}
    ),
]
