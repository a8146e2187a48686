"""What a version 2 event's signatures cover, and the strict check of them."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Any, NoReturn

from msgspec.json import Encoder
from pydantic import AfterValidator, Field, WithJsonSchema

from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.fields import Strict
from roundproof_schemas.signed.controls import LARGEST_SIGNED_INTEGER, counted
from roundproof_schemas.signed.keys import Key, KeyName, exact_base64, name_of, public_bytes_of

CONTEXT = b"roundproof-event-v2\n"
MAX_SIGNATURES = 8
REMEMBERED_SIGNATURES = 4096
_found_valid: OrderedDict[tuple[str, str, bytes], None] = OrderedDict()
"""Key, signature and message digest. A retry, an alarm or a reloaded round parses a text again."""
_encode_sorted = Encoder(order="sorted").encode


def _of_64_bytes(text: str) -> str:
    try:
        if len(exact_base64(text)) == 64:
            return text
    except ValueError:
        pass
    raise ValueError("should be 64 bytes in canonical, padded base64")


class Signature(Strict):
    key: Key
    sig: Annotated[
        str,
        Field(strict=True),
        AfterValidator(_of_64_bytes),
        WithJsonSchema({"type": "string", "pattern": "^[A-Za-z0-9+/]{85}[AQgw]==$"}),
    ]


class Signed(Strict):
    v: Annotated[int, Field(strict=True, ge=2, le=2)]
    origin: KeyName
    """The deployment's name, so that a signature is worth nothing in another."""
    signatures: Annotated[tuple[Signature, ...], counted(1, MAX_SIGNATURES, "signatures")]

    @property
    def signers(self) -> set[str]:
        """Their keys. Only `parse_event` checks that they did sign."""
        return {each.key for each in self.signatures}


def message_of(fields: dict[str, Any]) -> bytes:
    """`fields` is the event as it is sent, nulls included. Its numbers must have been checked."""
    signed = {name: value for name, value in fields.items() if name != "signatures"}
    canonical = _encode_sorted(signed)
    if not canonical.isascii() or canonical.find(b"\\") >= 0:
        import rfc8785  # Far slower, and it can differ only in escapes and the order of such keys.

        canonical = rfc8785.dumps(signed)
    return CONTEXT + canonical


def check_numbers(data: bytes) -> None:
    """By their spelling, which is gone once they are parsed: `-0`, `1e2`, `1.0`."""
    _read_numbers(data.decode())


def check_signatures(signatures: Sequence[Signature], message: bytes) -> None:
    """With libsodium: OpenSSL lets small orders through."""
    from nacl.bindings import crypto_sign_open  # Only signed events need it.
    from nacl.exceptions import BadSignatureError

    digest = sha256(message).digest()
    for each in signatures:
        if (claim := (each.key, each.sig, digest)) in _found_valid:
            continue
        try:
            crypto_sign_open(exact_base64(each.sig) + message, public_bytes_of(each.key))
        except BadSignatureError:
            cause = f"that of {name_of(each.key)} is not a valid signature of this event"
            raise MalformedEvent(cause, "signatures") from None
        _found_valid[claim] = None
        if len(_found_valid) > REMEMBERED_SIGNATURES:
            _found_valid.popitem(last=False)


def _check_integer(text: str) -> None:
    if text == "-0" or len(text) > 17 or abs(int(text)) > LARGEST_SIGNED_INTEGER:
        _refuse_number(text)


def _refuse_number(text: str) -> NoReturn:
    raise MalformedEvent(
        f"it holds the number {text[:30]}, and a signed event may hold only whole numbers within "
        "±(2^53 - 1), with no fraction, exponent or -0"
    )


_read_numbers = json.JSONDecoder(parse_int=_check_integer, parse_float=_refuse_number).decode
