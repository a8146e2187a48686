"""One operator's instructions that wait for a person, in a queue for each player.

A player is one name in all of the operator's pits, since the wallet has one account for them. The
first in a queue is one that the wallet rejected. The others follow in the order that they were met,
which within a pit is that of `seq`.
"""

import hashlib
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec

from roundproof_services.delivery.sequencing import CheckedRecord

MOST_SET_ASIDE = 20_000
"""For one operator. They are all written again whenever one changes."""
_Id = Annotated[str, msgspec.Meta(max_length=128)]


class Place(NamedTuple):
    """In the wallet topic, which is where an instruction's bytes stay."""

    partition: int
    offset: int


class Payment(msgspec.Struct, frozen=True):
    """What a person needs to recognise an instruction."""

    id: _Id
    pit: _Id
    seq: int
    player: _Id
    round: _Id = ""
    kind: _Id = ""
    currency: _Id = ""
    amount: int = 0

    def __str__(self) -> str:
        return f"instruction {self.seq} of pit {self.pit} (id {self.id}) for {self.player}"


class Waiting(msgspec.Struct, frozen=True):
    place: Place
    payment: Payment
    answer: str | None = None
    """The wallet's last. None if it has only waited behind another."""


class Snapshot(msgspec.Struct, frozen=True):
    waiting: list[Waiting] = []
    resending: list[str] = []
    streak: list[str] = []

    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


_decode = msgspec.json.Decoder(Payment).decode


def payment_in(instruction: bytes) -> Payment | None:
    try:
        return _decode(instruction)
    except (ValueError, RecursionError):
        return None


def waiting_for(partition: int, record: CheckedRecord) -> Waiting | None:
    """None for a record that names no player, which no worker writes."""
    payment = payment_in(record.value)
    return Waiting(Place(partition, record.offset), payment) if payment else None


class SetAside:
    def __init__(self, snapshot: Snapshot | None = None) -> None:
        snapshot = snapshot or Snapshot()
        self.queues: dict[str, dict[Place, Waiting]] = {}
        """By player. None is empty."""
        for each in snapshot.waiting:
            self.queues.setdefault(each.payment.player, {})[each.place] = each
        self.resending = dict.fromkeys(snapshot.resending)
        """The players whose queues are being sent again."""
        self.streak = list(snapshot.streak)
        """The players who were set aside since the wallet last accepted anything."""
        self.changes = 0
        self._count = len(snapshot.waiting)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Waiting]:
        return (each for queue in self.queues.values() for each in queue.values())

    def __contains__(self, one: Waiting) -> bool:
        return one.place in self.queues.get(one.payment.player, ())

    def snapshot(self) -> Snapshot:
        return Snapshot(list(self), list(self.resending), list(self.streak))

    def first_of(self, player: str) -> Waiting:
        return next(iter(self.queues[player].values()))

    def earliest_offsets(self) -> dict[int, int]:
        """By partition."""
        return dict(sorted((each.place for each in self), reverse=True))

    def holds_back(self, one: Waiting) -> bool:
        """Whether another of the player's must go first. `--from-seq` brings earlier ones again."""
        queue = self.queues.get(one.payment.player)
        if not queue or next(iter(queue)) == one.place:
            return False
        first = next((at for at in queue if at.partition == one.place.partition), None)
        return first is None or first <= one.place

    def add(self, one: Waiting) -> None:
        """One that is there already keeps its turn, and takes the new answer."""
        player, place = one.payment.player, one.place
        queue = self.queues.setdefault(player, {})
        if place not in queue:
            self._count += 1
            last = next((at for at in reversed(queue) if at.partition == place.partition), place)
            if last > place:
                turn = next(at for at in queue if at.partition == place.partition and at > place)
                places = list(queue)
                places.insert(places.index(turn), place)
                queue = self.queues[player] = {at: queue.get(at, one) for at in places}
        queue[place] = one
        self.changes += 1

    def reject(self, one: Waiting, answer: str) -> None:
        self.add(msgspec.structs.replace(one, answer=answer))
        if self.first_of(one.payment.player).place == one.place:
            self.resending.pop(one.payment.player, None)

    def remove(self, one: Waiting) -> None:
        """If it was the player's first, the others are free to go."""
        if one not in self:
            return
        player = one.payment.player
        if self.first_of(player).place == one.place:
            self.resending[player] = None
        del self.queues[player][one.place]
        if not self.queues[player]:
            del self.queues[player], self.resending[player]
        self._count -= 1
        self.changes += 1

    def resend(self, *players: str) -> None:
        self.resending |= dict.fromkeys(each for each in players if each in self.queues)
        self.changes += 1

    def extend_streak(self, player: str) -> None:
        self.streak.append(player)
        self.changes += 1

    def end_streak(self) -> None:
        if self.streak:
            self.streak = []
            self.changes += 1
