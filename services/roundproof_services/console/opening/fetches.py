"""One location's bytes, fetched once for all readers, on threads that nobody has to wait for."""

import logging
import threading
import time
from collections import OrderedDict
from concurrent.futures import Future
from typing import NamedTuple

from roundproof_ledger.errors import StoreAway
from roundproof_ledger.volumes.volumes import Volumes

KEPT_BYTES = 128 << 20
"""As they lie in the store, which is a tenth of what they unpack to."""
MOST_AT_ONCE = 64
LOG_SECONDS = 10


class Range(NamedTuple):
    name: str
    offset: int
    length: int | None


class Fetch(NamedTuple):
    began: float
    data: Future[bytes]


class Fetches:
    """What it keeps is unchecked, so whoever finds a file wrong must call `forget`."""

    def __init__(self, volumes: Volumes) -> None:
        self.volumes = volumes
        self._kept: OrderedDict[Range, bytes] = OrderedDict()
        self._kept_bytes = 0
        self._running: dict[Range, Fetch] = {}
        self._lock = threading.Lock()
        self._logged_at = float("-inf")

    def kept(self, wanted: Range) -> bytes | None:
        with self._lock:
            if wanted in self._kept:
                self._kept.move_to_end(wanted)
            return self._kept.get(wanted)

    def start(self, wanted: Range) -> tuple[Fetch, bool]:
        """Its fetch and True or, where too many are running, the oldest of those and False."""
        with self._lock:
            if wanted not in self._running:
                if len(self._running) >= MOST_AT_ONCE:
                    return next(iter(self._running.values())), False
                fetch = self._running[wanted] = Fetch(time.monotonic(), Future())
                # A daemon, so that a store that hangs cannot keep the console from stopping.
                threading.Thread(target=self._run, args=(wanted, fetch), daemon=True).start()
            return self._running[wanted], True

    def forget(self, name: str) -> None:
        with self._lock:
            for wrong in [each for each in self._kept if each.name == name]:
                self._kept_bytes -= len(self._kept.pop(wrong))

    def log(self, away: StoreAway) -> None:
        """Pages do not say why, since some of their readers may not know where the store is."""
        if time.monotonic() - self._logged_at > LOG_SECONDS:
            self._logged_at = time.monotonic()
            logging.getLogger("roundproof.console").warning("%s", away)

    def _run(self, wanted: Range, fetch: Fetch) -> None:
        try:
            data = self.volumes.location.read(*wanted)
        except Exception as error:
            with self._lock:
                del self._running[wanted]
            fetch.data.set_exception(error)
            return
        with self._lock:
            del self._running[wanted]
            self._kept_bytes += len(data) - len(self._kept.pop(wanted, b""))
            self._kept[wanted] = data
            while self._kept_bytes > KEPT_BYTES:
                self._kept_bytes -= len(self._kept.popitem(last=False)[1])
        fetch.data.set_result(data)
