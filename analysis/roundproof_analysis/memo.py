"""Keeping what was worked out from entries, which never change, for the next reader."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Threads may share it. Unlike `lru_cache`, it keeps no open ledger alive."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if (value := self._values.get(key)) is None:
            if len(self._values) >= self._size:
                self._values.clear()
            value = self._values[key] = make()
        return value
