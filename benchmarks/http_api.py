"""The console's API at a million events and at 100,000, while it is busy with everything else."""

import json
import os
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, cycle
from multiprocessing import get_context
from pathlib import Path
from urllib.request import urlopen
from uuid import uuid4

from benchmarks.data import Data
from benchmarks.history import console_on, milliseconds_to_load
from benchmarks.measuring import in_turns, report
from roundproof import settle

STREAMS = 200
PIT = "/api/v1/pits/pit-1"
MOVES_A_SECOND = 2


def http_api(data: Data) -> None:
    """A round's view, with 200 ticker streams open and a report running. It adds to the ledgers."""
    with ExitStack() as stack:
        ledgers = [data.ledger(data.scaled(events)) for events in (1_000_000, 100_000)]
        sites = [_BusyConsole(stack, ledger) for ledger in ledgers]
        for name, load in ("round's view", "round"), ("100 instructions", "instructions"):
            large, small = in_turns(100 * data.times, *(getattr(site, load) for site in sites))
            for size, times in ("large", large), ("small", small):
                report(f"{name}, {size} ledger: ms", times, ".1f")
            report(
                f"{name}, large ledger: ms at p99", statistics.quantiles(large, n=100)[-1:], ".0f"
            )
            report(f"RATIO {name}", [statistics.median(large) / statistics.median(small)])
        report(
            "events that each stream received", [n for site in sites for n in site.events], ".0f"
        )
        report("load average", [os.getloadavg()[0]], ".1f")


class _BusyConsole:
    """Its jackpot moves, its streams are read, and a report begins as soon as the last ends."""

    def __init__(self, stack: ExitStack, ledger: Path) -> None:
        # The timed client has a process of its own, so that it never waits for these threads.
        self._client = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        self._stopping = threading.Event()
        stack.callback(self._join)  # After the console has stopped, which ends their requests.
        self._url, self._threads = console_on(stack, ledger), []
        stack.callback(self._stopping.set)
        rows = self._get("/api/v1/search?limit=200")["rows"]
        self._rounds = cycle(row["round"] for row in rows if row["status"] == "closed")
        self._last_seq = self._get(f"{PIT}/operators/acme/instructions")["last_seq"]
        self._starts = count(0, 7919)
        self.events = [0] * STREAMS
        for number in range(STREAMS):
            self._start(partial(self._listen, number))
        self._start(partial(self._move_jackpot, ledger))
        self._start(self._report)
        self.round()
        time.sleep(5)

    def round(self) -> float:
        return self._timed(f"{PIT}/rounds/{next(self._rounds)}")

    def instructions(self) -> float:
        start = 1 + next(self._starts) % self._last_seq
        return self._timed(f"{PIT}/operators/acme/instructions?from_seq={start}")

    def _timed(self, path: str) -> float:
        if not all(thread.is_alive() for thread in self._threads):
            raise SystemExit("A stream, the report or the writer has stopped.")
        return self._client.submit(milliseconds_to_load, self._url + path).result()

    def _get(self, path: str) -> dict:
        with urlopen(self._url + path) as answer:
            return json.load(answer)

    def _listen(self, number: int) -> None:
        with urlopen(f"{self._url}{PIT}/ticker") as stream:
            for line in stream:
                self.events[number] += line.startswith(b"data:")

    def _report(self) -> None:
        while not self._stopping.is_set():
            urlopen(f"{self._url}/reports?name=performance&csv=1").close()

    def _move_jackpot(self, path: Path) -> None:
        event = {"v": 1, "type": "jackpot_adjusted", "pit": "pit-1", "at": "2026-03-01T20:00:00Z"}
        event |= {"meter": 1, "reserve": 0, "reason": "-", "requested_by": "a", "approved_by": "b"}
        while not self._stopping.wait(1 / MOVES_A_SECOND):
            settle([event | {"id": str(uuid4())}], ledger=path)

    def _start(self, work: Callable[[], None]) -> None:
        def until_stopped() -> None:
            try:
                work()
            except OSError:
                if not self._stopping.is_set():
                    raise

        self._threads.append(threading.Thread(target=until_stopped))
        self._threads[-1].start()

    def _join(self) -> None:
        for thread in self._threads:
            thread.join()
