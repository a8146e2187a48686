"""Doing an audit's jobs side by side, a process for each core, and taking results in order."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context, parent_process
from multiprocessing.reduction import ForkingPickler
from typing import Any, Generic, TypeVar

from roundproof_ledger.garbage_collection import collect_garbage_rarely
from roundproof_ledger.sources import Progress
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import Unfinished

Result = TypeVar("Result")
WORTH_A_PROCESS = 30_000
"""Entries. Fewer are audited sooner than another process starts."""
MOST_AHEAD = 256
"""Jobs that were begun, and whose results are not yet taken."""
_STOP = -(2**62)
_done: Any = None
"""In a child: the count that all of them add to. The parent makes it negative to stop them."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(eq=False, slots=True)
class Job(Generic[Result]):
    work: Callable[[Progress], Result]
    future: Future[Result] | None = None


class Jobs:
    """Add them all, and then ask for results in the same order. One that is skipped is dropped."""

    def __init__(self, progress: Progress, entries: int = 0) -> None:
        """`entries` is how many there are to decide in all."""
        self.progress = progress
        self.entries = entries
        self.processes = cores() if entries >= WORTH_A_PROCESS else 1
        self._waiting: deque[Job[Any]] = deque()
        self._begun: deque[Job[Any]] = deque()
        self._pool: ProcessPoolExecutor | None = None
        self._done: Any = None
        self._reported = 0

    def add(self, work: Callable[[Progress], Result]) -> Job[Result]:
        self._waiting.append(job := Job(work))
        return job

    def result(self, job: Job[Result], meanwhile: Iterator[object] | None = None) -> Result:
        """`meanwhile` is work in short steps, of which it does as much as it has to wait for."""
        self._drop_those_before(job)
        if not self._pool and min(self.processes, len(self._waiting)) == 1:
            return job.work(self.progress)
        try:
            while (running := self._top_up()) and not (job.future and job.future.done()):
                if meanwhile is None or next(meanwhile, self) is self:
                    wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
                self._report()
            future, job.future = self._begun.popleft().future, None
            self._report()
            return future.result() if future else job.work(self.progress)
        except BrokenProcessPool:
            raise Unfinished("A process of the audit was killed; is memory short?") from None

    def close(self) -> None:
        if self._pool:
            self._done.value = _STOP
            self._pool.shutdown(cancel_futures=True)

    def _drop_those_before(self, job: Job[Any]) -> None:
        for queue in (self._begun, self._waiting):
            while queue and queue[0] is not job:
                queue.popleft().future = None
            if queue:
                return

    def _top_up(self) -> list[Future[Any]]:
        """Gives those that are not done. Each process has its next job at hand."""
        pool = self._pool = self._pool or self._start()
        running = [job.future for job in self._begun if job.future and not job.future.done()]
        while self._waiting and len(running) < 2 * self.processes and len(self._begun) < MOST_AHEAD:
            self._begun.append(job := self._waiting.popleft())
            job.future = pool.submit(job.work, _add)
            running.append(job.future)
        return running

    def _start(self) -> ProcessPoolExecutor:
        context = get_context("spawn")  # An SQLite connection must not cross a fork.
        self._done = context.Value("q", 0)
        ForkingPickler.register(Volumes, lambda volumes: (_volumes_at, (volumes.url,)))
        processes = min(self.processes, len(self._waiting))
        return ProcessPoolExecutor(processes, context, _start, (self._done,))

    def _report(self) -> None:
        now = self._done.value
        self.progress(now - self._reported)
        self._reported = now


@cache
def _volumes_at(url: str) -> Volumes:
    """A child opens a location once, and keeps its pages from one job to the next."""
    return Volumes.at(url)


def _start(done: Any) -> None:
    global _done
    _done = done
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()


def _add(count: int) -> None:
    with _done.get_lock():
        _done.value += count
    parent = parent_process()
    if _done.value < 0 or not (parent and parent.is_alive()):
        os._exit(1)
