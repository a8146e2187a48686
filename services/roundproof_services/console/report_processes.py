"""Reports keep a processor busy in Python, so in a thread they would slow every other request."""

import asyncio
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.answers import Answer
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.opening.place import LedgerPlace
from roundproof_services.console.problems import StoreTrouble, Unavailable
from roundproof_services.console.responder import Responder, refusal
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.console.visit import Request, TickerStream

AT_ONCE = 2


class ReportProcesses:
    """They start when first needed, and end with the console, even if that is killed."""

    def __init__(self, ledger: Path) -> None:
        self._ledger = ledger
        self._watched, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._pool: ProcessPoolExecutor | None = None

    async def answer(self, request: Request) -> Answer | TickerStream:
        context = multiprocessing.get_context("spawn")
        pool = self._pool or ProcessPoolExecutor(AT_ONCE, context, _start, (self._watched,))
        self._pool = pool
        try:
            return await asyncio.wrap_future(pool.submit(_answer, self._ledger, request))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            return refusal(Unavailable("problem.report_stopped"), request)

    def close(self) -> None:
        self._lifeline.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _start(lifeline: Connection) -> None:
    # A folder of its own, so that half a report is not left behind.
    folder = tempfile.tempdir = tempfile.mkdtemp(prefix="roundproof-")

    def end_with_the_console() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    if sys.platform != "win32":
        os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_console, daemon=True).start()


def _answer(ledger: Path, request: Request) -> Answer | TickerStream:
    try:
        served = ServedLedger(LedgerPlace(ledger))
    except RoundproofError as error:
        trouble = StoreTrouble()
        trouble.__cause__ = error
        return refusal(trouble, request)
    return Responder(served, LinkSigner.of([], None)).answer(request)
