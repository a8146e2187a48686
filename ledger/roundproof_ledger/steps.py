"""Long work as a generator of short steps, so that a worker can do other things between them.

A step that must wait for a location is yielded as a function. A worker calls it in a thread before
it goes on. Anyone else may ignore it, and the work then makes the call itself.
"""

from collections.abc import Callable, Generator, Iterator
from functools import cache
from typing import TypeVar

Fetch = Callable[[], object]
Steps = Iterator[Fetch | None]
Result = TypeVar("Result")


def fetched(fetch: Callable[[], Result]) -> Generator[Fetch, None, Result]:
    """`fetch` may run in another thread, so it must not touch a store."""
    once = cache(fetch)
    yield once
    return once()
