"""Round links: an address that opens one player's round, without sign-in, until it expires.

Its token is a Fernet message, so it is encrypted as well as signed and names nobody. The console
stores nothing, and any console with the same secret opens it.
"""

import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from hmac import digest
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from roundproof_replay.wording import Language
from roundproof_schemas.errors import BadInput
from roundproof_services.settings_files import secret_named

PREFIX = "/r/"
SHORTEST_SECRET = 32
_TOKEN = re.compile(r"(?<=^/r/)[^/?]+|gAAAAA[\w%-]+")
"""In its place, or wherever one has been pasted: they all begin alike."""


class Link(msgspec.Struct, frozen=True, array_like=True):
    pit: str
    round: str
    operator: str
    player: str
    lang: Language
    zone: str
    expires: datetime
    asked_by: str

    @property
    def has_expired(self) -> bool:
        return datetime.now(UTC) >= self.expires


@dataclass(frozen=True, slots=True)
class LinkSigner:
    keys: MultiFernet
    url: str | None
    """Where players reach the console, if not where the operator did."""

    @classmethod
    def of(cls, references: list[str], url: str | None) -> Self:
        """Without a secret it makes one up, and its links end with the process."""
        found = [_secret(each) for each in references] or [secrets.token_bytes()]
        keys = (urlsafe_b64encode(digest(each, b"roundproof-link-v1", "sha256")) for each in found)
        if url and not re.fullmatch(
            r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.~-]+)*/?", url
        ):
            raise BadInput("--link-url takes an address such as https://rounds.casino.example.")
        return cls(MultiFernet(map(Fernet, keys)), url and url.rstrip("/"))

    @property
    def hosts(self) -> list[str]:
        return [host] if (host := urlsplit(self.url or "").hostname) else []

    def address_of(self, link: Link, origin: str) -> str:
        token = self.keys.encrypt(msgspec.json.encode(link)).decode().rstrip("=")
        return f"{self.url or origin}{PREFIX}{token}"

    def opened(self, token: str) -> Link | None:
        """None unless it is, letter for letter, one that these secrets signed."""
        try:
            padded = (token + "=" * (-len(token) % 4)).encode()
            if "=" in token or urlsafe_b64encode(urlsafe_b64decode(padded)) != padded:
                return None
            return msgspec.json.decode(self.keys.decrypt(padded), type=Link)
        except (InvalidToken, ValueError):
            return None


def without_tokens(address: str) -> str:
    """For the log, whose readers must not be able to open a link."""
    return _TOKEN.sub("-", address)


def _secret(reference: str) -> bytes:
    if not reference.startswith(("env:", "file:")):
        raise BadInput("--link-secret takes env:NAME or file:PATH, never the secret itself.")
    secret = secret_named(reference, Path())
    if len(secret) < SHORTEST_SECRET:
        raise BadInput(f"{reference} should hold a secret of {SHORTEST_SECRET} characters or more.")
    return secret.encode()
