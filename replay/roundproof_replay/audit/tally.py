"""What an audit counts as it goes. The counts of consecutive stretches add up."""

from dataclasses import dataclass, field
from typing import NamedTuple

from roundproof_replay.findings import Notice

OUT_OF_ORDER = (
    "does not name a later offset of the same partition than the entry before it, as happens once "
    "at each restore"
)


class _Noticed(NamedTuple):
    pit: str
    first: int
    entries: int


@dataclass(slots=True)
class Tally:
    events: int = 0
    forwards: int = 0
    """How many records say that they were forwarded."""
    noticed: dict[str, _Noticed] = field(default_factory=dict)

    @property
    def notices(self) -> list[Notice]:
        """The first of each kind, and how many there are."""
        return [
            Notice(
                f"Entry {seq} of pit {pit} {what}." + f" So do {count - 1:,} more." * (count > 1),
                pit,
                seq,
            )
            for what, (pit, seq, count) in self.noticed.items()
        ]

    @property
    def first_break(self) -> int | None:
        return self.noticed[OUT_OF_ORDER].first if OUT_OF_ORDER in self.noticed else None

    def notice(self, what: str, pit: str, seq: int, count: int = 1) -> None:
        before = self.noticed.get(what) or _Noticed(pit, seq, 0)
        self.noticed[what] = before._replace(entries=before.entries + count)

    def add(self, later: "Tally") -> None:
        self.events += later.events
        self.forwards += later.forwards
        for what, noticed in later.noticed.items():
            self.notice(what, *noticed)
