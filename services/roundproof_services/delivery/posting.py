"""One signed request to a wallet, and what its answer means."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import NamedTuple

import aiohttp

from roundproof_services.delivery.config import Route
from roundproof_services.http_client import BUSY, NO_ANSWER, body_of, cause_of, signed

LONGEST_RETRY_AFTER = 3600
ANSWER_CHARACTERS = 200


class Failure(NamedTuple):
    why: str
    is_refusal: bool = False
    """The wallet understood and said no, so trying again is unlikely to help."""
    retry_after: float = 0
    is_about_access: bool = False
    """It says nothing against the instruction, since the wallet would refuse any."""
    body: str = ""
    """Its start. This is the wallet's own text, so it may hold anything."""

    @property
    def answer(self) -> str:
        return f"{self.why}: {self.body}" if self.body else self.why


class Poster:
    def __init__(self, session: aiohttp.ClientSession, route: Route) -> None:
        self._post = partial(
            session.post,
            route.endpoint.url,
            timeout=aiohttp.ClientTimeout(total=route.endpoint.timeout),
            allow_redirects=False,
            proxy=route.proxy,
            proxy_headers=route.proxy_headers,
        )
        self._keys = route.keys

    async def post(self, message_id: str, body: bytes) -> Failure | None:
        headers = {"content-type": "application/json"} | signed(message_id, body, *self._keys)
        try:
            async with self._post(data=body, headers=headers) as answer:
                said = await body_of(answer)  # Always read, so the connection can be kept.
        except NO_ANSWER as error:
            return Failure(cause_of(error))
        if 200 <= answer.status < 300:
            return None
        is_refusal = answer.status < 500 and answer.status not in BUSY
        wait = _seconds_in(answer.headers.get("Retry-After", ""))
        return Failure(
            f"HTTP {answer.status}",
            is_refusal,
            min(wait, LONGEST_RETRY_AFTER),
            is_about_access=answer.status in (401, 403),
            body=" ".join(said.decode(errors="replace").split())[:ANSWER_CHARACTERS],
        )


def _seconds_in(retry_after: str) -> float:
    try:
        if retry_after.strip().isdecimal():
            return int(retry_after)
        return max(0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError, OverflowError):
        return 0
