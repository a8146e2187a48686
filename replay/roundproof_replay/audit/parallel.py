"""Doing an audit's jobs side by side, and taking their results in order.

Each other core gets a process, and a thread here that hands it jobs. This process does jobs too,
whenever the result that it needs is not ready.
"""

import atexit
import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from functools import cache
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


class Job(Generic[Result]):
    __slots__ = ("future", "work")

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self.work = work
        self.future: Future[Result] | None = None


class Jobs:
    """Add them all, and then ask for results in the same order. One that is skipped is dropped."""

    def __init__(self, progress: Progress, entries: int = 0) -> None:
        """`entries` is how many there are to decide in all."""
        self.progress = progress
        self.entries = entries
        self.processes = cores() if entries >= WORTH_A_PROCESS else 1
        self._waiting: deque[Job[Any]] = deque()
        self._begun: deque[Job[Any]] = deque()
        self._changed = threading.Condition()
        self._pool: Executor | None = None
        self._done: Any = None
        self._reported = 0

    def add(self, work: Callable[[Progress], Result]) -> Job[Result]:
        self._waiting.append(job := Job(work))
        return job

    def start(self) -> None:
        if (others := min(self.processes, len(self._waiting)) - 1) < 1:
            return
        # Imported here, so that a small audit does not wait for them.
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context
        from multiprocessing.reduction import ForkingPickler

        context = get_context("spawn")  # An SQLite connection must not cross a fork.
        ForkingPickler.register(Volumes, lambda volumes: (_volumes_at, (volumes.url,)))
        self._done = context.Value("q", 0)
        self._pool = ProcessPoolExecutor(others, context, _start, (self._done,))
        # A second thread keeps the next job at hand, until so few are left that it could be last.
        for left in (0, 3 * self.processes) * others:
            threading.Thread(target=self._hand_out, args=(self._pool, left), daemon=True).start()

    def result(self, job: Job[Result]) -> Result:
        self._drop_those_before(job)
        while not (job.future and job.future.done()):
            if own := self._take():
                _settle(own, lambda work: work(self._count))
            elif job.future:
                wait([job.future], timeout=0.2)
            self._count(0)
        try:
            return job.future.result()
        except BrokenExecutor:
            raise Unfinished("A process of the audit was killed; is memory short?") from None

    def close(self) -> None:
        self._drop_those_before(None)
        if self._pool:
            self._done.value = _STOP
            self._pool.shutdown(cancel_futures=True)

    def _hand_out(self, pool: Executor, left: int) -> None:
        if hasattr(signal, "pthread_sigmask"):  # A child inherits it, and so is deaf as it starts.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        while True:
            with self._changed:
                self._changed.wait_for(lambda: len(self._begun) < MOST_AHEAD)
                if len(self._waiting) <= left or not (job := self._take()):
                    return
            _settle(job, lambda work: pool.submit(work, _add).result())

    def _take(self) -> tuple[Callable[[Progress], Any], Future[Any]] | None:
        with self._changed:
            if not self._waiting or len(self._begun) >= MOST_AHEAD:
                return None
            self._begun.append(job := self._waiting.popleft())
            job.future = Future()
            return job.work, job.future

    def _drop_those_before(self, job: Job[Any] | None) -> None:
        with self._changed:
            while (queue := self._begun or self._waiting) and queue[0] is not job:
                queue.popleft().future = None
            self._changed.notify_all()

    def _count(self, own: int) -> None:
        theirs = self._done.value if self._pool else 0
        self.progress(own + theirs - self._reported)
        self._reported = theirs


def _settle(job: tuple[Any, Future[Any]], do: Callable[[Any], object]) -> None:
    work, future = job
    try:
        future.set_result(do(work))
    except Exception as error:
        future.set_exception(error)


@cache
def _volumes_at(url: str) -> Volumes:
    """A child opens a location once, and keeps its pages from one job to the next."""
    return Volumes.at(url)


def _start(done: Any) -> None:
    global _done
    _done = done
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()
    atexit.register(os._exit, 0)  # It has nothing to save, and the parent waits for its end.


def _add(count: int) -> None:
    from multiprocessing import parent_process

    with _done.get_lock():
        _done.value += count
    parent = parent_process()
    if _done.value < 0 or not (parent and parent.is_alive()):
        os._exit(1)
