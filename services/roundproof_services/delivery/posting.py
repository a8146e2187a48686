"""One signed request to a wallet, and what its answer means."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import aiohttp
from standardwebhooks import Webhook

from roundproof_services.delivery.config import Endpoint

LONGEST_RETRY_AFTER = 3600
_BUSY = {408, 409, 423, 425, 429}


class Failure(NamedTuple):
    why: str
    is_refusal: bool = False
    """The wallet understood and said no, so trying again is unlikely to help."""
    retry_after: float = 0


class Poster:
    def __init__(
        self, session: aiohttp.ClientSession, endpoint: Endpoint, keys: list[bytes]
    ) -> None:
        self._session = session
        self._url = endpoint.url
        self._timeout = aiohttp.ClientTimeout(total=endpoint.timeout)
        self._signers = [Webhook(key) for key in keys]

    async def post(self, message_id: str, body: bytes) -> Failure | None:
        now, text = datetime.now(UTC), body.decode()
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(message_id, now, text) for each in self._signers
            ),
        }
        try:
            async with self._session.post(
                self._url, data=body, headers=headers, timeout=self._timeout, allow_redirects=False
            ) as answer:
                await answer.content.read(65_536)  # So the connection can be kept.
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Only the error's kind: its text may quote the address, and a token in it.
            return Failure(
                "no answer in time" if isinstance(error, TimeoutError) else type(error).__name__
            )
        if 200 <= answer.status < 300:
            return None
        is_refusal = answer.status < 500 and answer.status not in _BUSY
        wait = _seconds_in(answer.headers.get("Retry-After", ""))
        return Failure(f"HTTP {answer.status}", is_refusal, min(wait, LONGEST_RETRY_AFTER))


def _seconds_in(retry_after: str) -> float:
    try:
        if retry_after.strip().isdecimal():
            return int(retry_after)
        return max(0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError, OverflowError):
        return 0
