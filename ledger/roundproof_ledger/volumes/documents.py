"""Manifests and watermarks: one line of JSON each, whose last field signs all before it.

    {"format":1, ... ,"signer":"NAME+ID+KEY","signature":"<base64>"}
    |------------------ body ---------------|

What is signed is a line that names the kind of document, then the body. It ends without a line
break, as no checkpoint's text does, so neither can be passed off as the other.
"""

from base64 import b64encode
from collections.abc import Collection
from hashlib import sha256
from typing import Annotated, NamedTuple, TypeVar

from msgspec import Meta, Struct, json

from roundproof_ledger.errors import UnknownVersion, UntrustedVolume, VolumeDamaged
from roundproof_ledger.proofs.keys import Signer, has_signed, is_among
from roundproof_schemas.entries import Count, Hex256, Seq
from roundproof_schemas.errors import BadInput
from roundproof_schemas.signed.keys import Verifier, exact_base64

VOLUME_FORMAT = 1
_SIGNATURE_STARTS, _DOCUMENT_ENDS = b',"signature":"', b'"}\n'


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class File(_Part, frozen=True):
    bytes: Count
    sha256: Hex256


class Span(_Part, frozen=True):
    """Some bytes of a file, with their own hash, so that they can be read and checked alone."""

    offset: Count
    length: Annotated[int, Meta(ge=1, le=1 << 30)]
    sha256: Hex256


class Run(_Part, frozen=True):
    """The index of consecutive volumes. It lies in the index file of the last of them."""

    volume: Seq
    first: Seq
    last: Seq
    """With `first`, the entries that it covers."""
    root: Span


class Manifest(_Part, frozen=True):
    """A volume exists once this does."""

    format: int
    pit: str
    volume: Seq
    first: Seq
    last: Seq
    previous: Hex256 | None
    """The hash of the manifest before."""
    checkpoint: str
    entries: File
    index: File
    state: Span
    runs: Annotated[list[Run], Meta(min_length=1)]
    """Oldest first. Together they cover the pit from its first entry."""
    signer: str

    @property
    def before(self) -> "Bookmark | None":
        """Of the volume before, unless this is the first."""
        return Bookmark(self.volume - 1, self.first - 1, self.previous) if self.previous else None


class Bookmark(_Part, frozen=True):
    """A pit's volumes up to one of them. Its manifest's hash vouches for all that they hold."""

    volume: Seq
    last: Seq
    manifest: Hex256


class MarkedPit(_Part, frozen=True):
    size: Seq
    """At the watermark's offset."""
    held_by: Bookmark
    """The volume with the last of those entries."""


class Watermark(_Part, frozen=True):
    """Volumes hold every entry of a ledger partition, up to and including the one at `offset`."""

    format: int
    topic_id: str
    partition: Count
    number: Seq
    offset: Count
    pit: str
    """Whose entry that is."""
    pits: dict[str, MarkedPit]
    signer: str


class _AnyFormat(Struct):
    format: int
    signer: str


class Sealed(NamedTuple):
    """A manifest, and the bookmark that names it."""

    manifest: Manifest
    bookmark: Bookmark

    @classmethod
    def of(cls, manifest: Manifest, data: bytes) -> "Sealed":
        return cls(manifest, Bookmark(manifest.volume, manifest.last, hash_of(data)))


Document = TypeVar("Document", Manifest, Watermark)


def hash_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def signed(document: Manifest | Watermark, signer: Signer) -> bytes:
    body = json.encode(document)[:-1]
    signature = b64encode(signer.sign(_message(type(document), body)))
    return body + _SIGNATURE_STARTS + signature + _DOCUMENT_ENDS


def opened(data: bytes, kind: type[Document], url: str) -> Document:
    """It is as its own signer wrote it. Whether to believe that signer is for `check_trusted`."""
    body, _, rest = data.rpartition(_SIGNATURE_STARTS)
    try:
        if not rest.endswith(_DOCUMENT_ENDS):
            raise ValueError
        claims = json.decode(body + b"}", type=_AnyFormat)
        signature = exact_base64(rest.removesuffix(_DOCUMENT_ENDS).decode())
        if not has_signed(Verifier.parse(claims.signer).public, signature, _message(kind, body)):
            raise ValueError
    except (ValueError, RecursionError, BadInput):
        raise VolumeDamaged(url, "is cut short, or is not what was signed") from None
    if claims.format != VOLUME_FORMAT:
        raise UnknownVersion(
            f"{url} has volume format {claims.format}, and this Roundproof knows "
            f"{VOLUME_FORMAT}: upgrade it."
        )
    try:
        return json.decode(body + b"}", type=kind)
    except ValueError as error:
        raise VolumeDamaged(url, f"is not as Roundproof writes one: {error}") from None


def check_trusted(document: Manifest | Watermark, keys: Collection[Verifier], url: str) -> None:
    if not is_among(document.signer, keys):
        raise UntrustedVolume(url, document.signer)


def _message(kind: type, body: bytes) -> bytes:
    return f"roundproof {kind.__name__.lower()}\n".encode() + body
