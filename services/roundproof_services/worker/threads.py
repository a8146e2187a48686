"""Calls that must not hold up the event loop, nor the worker's exit."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from roundproof_ledger.store.store import Store

Result = TypeVar("Result")


def in_background(call: Callable[[], Result]) -> asyncio.Future[Result]:
    """Not in asyncio's pool: a store that hangs would fill that, and Kafka's clients need it."""
    return asyncio.wrap_future(_started(call))


async def commit_in_background(store: Store, *, shrink: bool = False) -> None:
    """Nothing else may use the store meanwhile. If this is cancelled, the store is free at once."""
    committing = _started(lambda: store.commit(shrink=shrink))
    try:
        await asyncio.wrap_future(committing)
    except asyncio.CancelledError:
        while not wait([committing], timeout=0.01).done:
            store.sql.interrupt()
        raise


def _started(call: Callable[[], Result]) -> Future[Result]:
    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()
    threading.Thread(target=run, name="background", daemon=True).start()
    return outcome
