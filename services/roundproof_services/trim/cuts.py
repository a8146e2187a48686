"""How far one partition of one topic can be trimmed."""

from dataclasses import dataclass

TOO_YOUNG = "younger than --keep"
NOT_SEALED = "not in volumes yet"


@dataclass(slots=True)
class Cut:
    topic: str
    partition: int
    start: int
    """The log start before the trim."""
    offset: int
    """And after it."""
    records: int = 0
    kept_because: str | None = None
    """What the next record is, unless there is none."""
    _unsettled: int = 0

    def count(self) -> None:
        """A record that was checked. It goes only if an edge follows."""
        self._unsettled += 1

    def move_to(self, offset: int) -> None:
        self.offset, self.records, self._unsettled = offset, self.records + self._unsettled, 0

    def stop(self, why: str | None) -> None:
        self.kept_because = why or ("in a transaction" if self._unsettled else None)
