"""Talking to the wallet under test: directly, with no proxy, and never following a redirect."""

import asyncio
import base64
import json
import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from aiohttp import ClientTimeout
from yarl import URL

from roundproof_schemas.errors import BadInput
from roundproof_services.http_client import NO_ANSWER, body_of, cause_of, new_session, signed
from roundproof_services.settings_files import is_loopback

SECRET_VARIABLE = "ROUNDPROOF_WALLET_SECRET"
AUTHORIZATION_VARIABLE = "ROUNDPROOF_BALANCE_AUTHORIZATION"


class Failed(Exception):
    """What the wallet did wrong, as a sentence."""


class NoAnswer(Failed):
    pass


class Account(NamedTuple):
    operator: str
    player: str
    currency: str


class Answer(NamedTuple):
    status: int
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def __str__(self) -> str:
        if 300 <= self.status < 400:
            return f"{self.status}, a redirect, which is never followed"
        words = " ".join(self.body.decode(errors="replace").split())[:120]
        return f"{self.status} ({words})" if words else str(self.status)


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    balance_url: str
    key: bytes = field(repr=False)
    timeout: float
    balance_headers: dict[str, str] = field(repr=False)

    def post(self, body: bytes, headers: dict[str, str]) -> Answer:
        return self._ask("POST", self.url, body, headers | {"Content-Type": "application/json"})

    def net_balance(self) -> int:
        """The balance less any debt."""
        headers = signed(f"balance_{uuid.uuid4()}", b"", self.key) | self.balance_headers
        answer = self._ask("GET", self.balance_url, None, headers)
        if answer.status == 200:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                figures = json.loads(answer.body)
                return _integer(figures["balance"]) - _integer(figures.get("debt", 0))
        raise Failed(
            f"The balance URL answered {answer}; it should answer 200 with whole minor units, "
            'as in {"balance": 1050}.'
        )

    def _ask(self, method: str, url: str, body: bytes | None, headers: dict[str, str]) -> Answer:
        async def ask() -> Answer:
            address = URL(url, encoded=True)  # As it was typed, with every escape kept.
            silence = ClientTimeout(connect=self.timeout, sock_read=self.timeout)
            async with (
                new_session() as session,
                session.request(
                    method,
                    address,
                    data=body,
                    headers=headers,
                    timeout=silence,
                    allow_redirects=False,
                ) as answer,
            ):
                return Answer(answer.status, await body_of(answer))

        try:
            return asyncio.run(ask())
        except NO_ANSWER as error:
            where = urlsplit(url).netloc
            raise NoAnswer(f"The wallet at {where} gave no answer: {cause_of(error)}.") from None


def endpoint_of(
    url: str, balance_url: str, account: Account, secret_file: Path | None, timeout: float
) -> Endpoint:
    for name, value in account._asdict().items():
        if not 0 < len(value) <= 128 or re.search(r"[\x00-\x1f\x7f-\x9f]", value):
            raise BadInput(f"--{name} takes 1 to 128 characters, none a control character.")
        balance_url = balance_url.replace(f"{{{name}}}", quote(value, safe=""))
    check_url(url, "The wallet's URL")
    check_url(balance_url, "The balance URL")
    authorization = os.environ.get(AUTHORIZATION_VARIABLE, "").strip()
    if not (authorization.isascii() and authorization.isprintable()):
        raise BadInput(f"{AUTHORIZATION_VARIABLE} should be one line of ASCII.")
    headers = {"Authorization": authorization} if authorization else {}
    return Endpoint(url, balance_url, _key(secret_file), timeout, headers)


def check_url(url: str, name: str) -> None:
    if not re.fullmatch(r"[!-z|~]+", url):
        raise BadInput(f"{name} holds a space, an unknown {{name}} or a character to be escaped.")
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise BadInput(f"{name} should look like https://HOST/PATH.")
    if "@" in parts.netloc:
        raise BadInput(f"{name} may not hold a user name or a password.")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise BadInput(f"{name} needs https; plain http is only for loopback.")


def _key(file: Path | None) -> bytes:
    text = file.read_text("utf-8-sig", "replace") if file else os.environ.get(SECRET_VARIABLE)
    if text is None:
        raise BadInput(f"Give the wallet's secret in {SECRET_VARIABLE} or with --secret-file.")
    if match := re.fullmatch(r"whsec_([A-Za-z0-9+/]{2,})={0,2}", text.strip()):
        with suppress(ValueError):
            return base64.b64decode(match[1] + "==")
    raise BadInput(f"{file or SECRET_VARIABLE} should hold one secret: whsec_ and then base64.")


def _integer(value: object) -> int:
    """Digits in a string count too, which is how some languages keep all 64 bits."""
    if not re.fullmatch(r"-?[0-9]{1,30}", str(value)):
        raise ValueError(value)
    return int(str(value))
