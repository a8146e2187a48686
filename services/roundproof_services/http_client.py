"""The HTTP client for wallets and witnesses. `deliver` and `wallet-check` so judge alike."""

import os
import ssl
from datetime import UTC, datetime, timedelta
from functools import cache

import aiohttp
from aiohttp.http import HttpProcessingError
from standardwebhooks import Webhook

from roundproof_client.connection.tls import client_context

NO_ANSWER = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)
BUSY = {408, 409, 423, 425, 429}
"""`deliver` retries these for ever, as it does a 5xx."""
LONGEST_HEADER_BYTES = 2**20
MOST_HEADERS = 10_000
BODY_BYTES = 64 * 1024
"""No more of an answer's body is read."""


def new_session() -> aiohttp.ClientSession:
    """Keeps no cookie, unpacks nothing, and takes no proxy from the environment."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=_tls()),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"Accept-Encoding": "identity"},
        auto_decompress=False,
        max_line_size=LONGEST_HEADER_BYTES,
        max_field_size=LONGEST_HEADER_BYTES,
        max_headers=MOST_HEADERS,
    )


def signed(id: str, body: bytes, *keys: bytes, age: timedelta = timedelta()) -> dict[str, str]:
    """The Standard Webhooks headers, with a signature for each key."""
    at = datetime.now(UTC) - age
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(id, at, body.decode()) for key in keys),
    }


async def body_of(answer: aiohttp.ClientResponse) -> bytes:
    """As much as comes. The status is the wallet's word, whatever becomes of the body."""
    body = b""
    try:
        while len(body) < BODY_BYTES and (more := await answer.content.readany()):
            body += more
    except NO_ANSWER:
        pass
    return body[:BODY_BYTES]


def cause_of(error: Exception) -> str:
    """Never the error's own text, which may quote a token in the address, or a proxy's password."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered HTTP {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "")
        return f"the certificate is not trusted ({why.removesuffix('.')})"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name was not found"
    if isinstance(error, aiohttp.ClientConnectorError):
        whom = "the proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "it"
        why = f" ({os.strerror(error.errno)})" if error.errno else ""
        return f"{whom} could not be reached{why}"
    if isinstance(error, aiohttp.ClientResponseError):
        return "the answer is not HTTP, or its headers are too large"
    return type(error).__name__


@cache
def _tls() -> ssl.SSLContext:
    context = client_context()
    context.set_alpn_protocols(["http/1.1"])
    return context
