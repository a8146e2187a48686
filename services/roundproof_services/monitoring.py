"""`/metrics`, `/live` and `/ready` for a long-running process.

They are served from a thread of their own, so a process whose work is stuck still says so.
"""

import json
import logging
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest

from roundproof_schemas.errors import BadInput

STUCK_SECONDS = 60

_live = Gauge("roundproof_live", "0 where /live fails.")
_service = Gauge("roundproof_service", "1, under the name of the service.", ["service"])


class Health(NamedTuple):
    stuck: list[str]
    """Why it is not live: a restart may help."""
    waiting: list[str]
    """Why it is not ready, though live."""


class Heartbeat:
    """The health of a loop that says, now and then, that it is working."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def beat(self, _count: int = 0) -> None:
        self._last = time.monotonic()

    def health(self) -> Health:
        quiet = time.monotonic() - self._last
        return Health([f"no progress for {quiet:.0f} s"] * (quiet > STUCK_SECONDS), [])


def announce(service: Literal["archiver", "deliverer", "watcher"]) -> None:
    """Say in the metrics what this process is, so that an alert can miss it once it is gone."""
    _service.labels(service).set(1)


def host_and_port(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})", address)
    if not match or int(match[3]) > 65535:
        raise BadInput(f"{address!r} is not HOST:PORT.")
    return match[1] or match[2], int(match[3])


@contextmanager
def monitored(address: str, health: Callable[[], Health]) -> Iterator[str]:
    """Gives the address that it listens on, which is news if the port was 0."""
    host, port = host_and_port(address)

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, content_type, body = _answer(self.path.partition("?")[0], health)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise BadInput(f"Cannot listen on {address}: {error.strerror}; change --http.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        address = f"{address.rpartition(':')[0]}:{server.server_port}"
        logging.getLogger("roundproof").info("Serving /metrics, /live and /ready on %s.", address)
        try:
            yield address
        finally:
            server.shutdown()


def _answer(path: str, health: Callable[[], Health]) -> tuple[int, str, bytes]:
    if path == "/metrics":
        _live.set(not health().stuck)
        return 200, CONTENT_TYPE_LATEST, generate_latest()
    if path not in ("/live", "/ready"):
        return 404, "text/plain", b"The routes are /metrics, /live and /ready.\n"
    stuck, waiting = health()
    problems = stuck + waiting if path == "/ready" else stuck
    body = json.dumps({"ok": not problems, "problems": problems}) + "\n"
    return 503 if problems else 200, "application/json", body.encode()
