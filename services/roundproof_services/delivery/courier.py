"""What becomes of each instruction that is due: it is accepted, set aside or written off.

Otherwise the operator is parked. So a sender may move its bookmark past whatever a courier took.
"""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.config import Endpoint
from roundproof_services.delivery.parking import Parked, span_of
from roundproof_services.delivery.posting import Failure
from roundproof_services.delivery.retrying import Retrier, name_of
from roundproof_services.delivery.sequencing import CheckedRecord
from roundproof_services.delivery.set_aside import MOST_SET_ASIDE, SetAside, Waiting, waiting_for
from roundproof_services.delivery.write_offs import WriteOff

WRITTEN_OFF_OTHERWISE = "Not sent: its id was written off, with another seq or amount."


class Courier:
    def __init__(
        self,
        operator: str,
        endpoint: Endpoint,
        retrier: Retrier,
        set_aside: SetAside,
        write_offs: Mapping[str, Sequence[WriteOff]],
    ) -> None:
        self._operator = operator
        self._endpoint = endpoint
        self._retrier = retrier
        self._set_aside = set_aside
        self._write_offs = write_offs
        """By the instruction's id."""

    async def deliver(self, partition: int, batch: Sequence[CheckedRecord]) -> None:
        if self._set_aside or self._write_offs:
            batch = [each for each in batch if self._may_go(partition, each)]
        if not batch:
            return
        refusal = await self._retrier.send(batch, lambda it: self._is_final(partition, batch, it))
        if not refusal:
            self._accepted(partition, batch)
        elif len(batch) > 1 and self._sets_aside(refusal):
            half = len(batch) // 2
            await self.deliver(partition, batch[:half])
            await self.deliver(partition, batch[half:])
        else:
            self._rejected(partition, batch, refusal)

    async def resend(self, queue: Sequence[Waiting], records: Sequence[CheckedRecord]) -> None:
        """As many as go in one request, from the start of a player's queue.

        A person waits for the answer, and a refusal changes nothing, so it is not retried.
        """
        if self._is_written_off(queue[0]):
            return
        batch = [*takewhile(lambda each: each.identity.id not in self._write_offs, records)]
        while refusal := await self._retrier.send(batch, lambda _: True):
            if len(batch) == 1:
                self.set_aside(queue[0], refusal.answer)
                return
            batch = batch[: len(batch) // 2]
        self._set_aside.end_streak()
        for one in queue[: len(batch)]:
            self._set_aside.remove(one)

    def set_aside(self, one: Waiting, answer: str) -> None:
        self._set_aside.reject(one, answer)
        payment = one.payment
        raise_alarm(
            "instruction_set_aside",
            f"{self._operator}'s {payment} is set aside, and the player's later ones wait "
            f"behind it. The answer was: {answer}",
            operator=self._operator,
            player=payment.player,
            pit=payment.pit,
            seq=payment.seq,
            id=payment.id,
            answer=answer,
        )

    def _may_go(self, partition: int, record: CheckedRecord) -> bool:
        one = waiting_for(partition, record)
        if not one:
            return True
        if self._is_written_off(one):
            return False
        if not self._set_aside.holds_back(one):
            return True
        if one not in self._set_aside:
            self._check_room(partition, record)
            self._set_aside.add(one)
        return False

    def _is_written_off(self, one: Waiting) -> bool:
        """A restore may have settled its round otherwise. A person must then look again."""
        write_offs = self._write_offs.get(one.payment.id, ())
        if same := [each for each in write_offs if each.payment == one.payment]:
            self._set_aside.remove(one)
            announce_write_off(same[0])
        elif write_offs:
            self.set_aside(one, WRITTEN_OFF_OTHERWISE)
        return bool(write_offs)

    def _sets_aside(self, refusal: Failure) -> bool:
        return self._endpoint.on_reject == "set_aside" and not refusal.is_about_access

    def _is_final(self, partition: int, batch: Sequence[CheckedRecord], refusal: Failure) -> bool:
        """Only the culprit of a batch is given `park_after`, and only the first time."""
        if not self._sets_aside(refusal):
            return False
        one = waiting_for(partition, batch[0])
        return len(batch) > 1 or (one is not None and one in self._set_aside)

    def _accepted(self, partition: int, batch: Sequence[CheckedRecord]) -> None:
        self._set_aside.end_streak()
        if self._set_aside:
            for one in filter(None, (waiting_for(partition, each) for each in batch)):
                self._set_aside.remove(one)

    def _rejected(self, partition: int, batch: Sequence[CheckedRecord], refusal: Failure) -> None:
        why, span = f"{name_of(batch)} was refused with {refusal.why}.", span_of(partition, batch)
        one = waiting_for(partition, batch[0])
        if not one or not self._sets_aside(refusal):
            raise Parked(why, refused=span)
        if one.payment.player not in self._set_aside.queues:
            players = len({*self._set_aside.streak, one.payment.player})
            if players >= self._endpoint.park_after_players:
                why = f"{players} players were rejected in a row, and last {why}"
                raise Parked(why, refused=span)
            self._check_room(partition, batch[0])
            self._set_aside.extend_streak(one.payment.player)
        self.set_aside(one, refusal.answer)

    def _check_room(self, partition: int, record: CheckedRecord) -> None:
        if len(self._set_aside) >= MOST_SET_ASIDE:
            why = f"{len(self._set_aside):,} are set aside, and {name_of([record])} would be too."
            raise Parked(why, refused=span_of(partition, [record]))


def announce_write_off(write_off: WriteOff) -> None:
    payment = write_off.payment
    raise_alarm(
        "instruction_written_off",
        f"{write_off.operator}'s {payment}, of {payment.amount} minor units of {payment.currency}, "
        f"is not sent. {write_off.requested_by} and {write_off.approved_by} wrote it off: "
        f"{write_off.reason}",
        **write_off.model_dump(mode="json"),
    )
