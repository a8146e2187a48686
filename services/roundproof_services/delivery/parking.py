"""What stops an operator's deliveries until a person acts."""

from collections.abc import Sequence

from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.progress import Span
from roundproof_services.delivery.sequencing import CheckedRecord, Fault

_WHY_PASSED_OVER = {
    "repeated": "that seq is taken",
    "wrong_partition": "that is not the pit's partition",
    "wrong_format": "it is not written as a worker writes",
}


class Parked(Exception):
    def __init__(
        self, why: str, *, fault: tuple[int, Fault] | None = None, refused: Span | None = None
    ) -> None:
        super().__init__(why)
        self.fault = fault
        self.refused = refused


def span_of(partition: int, batch: Sequence[CheckedRecord]) -> Span:
    return Span(partition, batch[0].offset, batch[-1].offset)


def park_or_pass_over(topic: str, operator: str, partition: int, checked: CheckedRecord) -> None:
    """Parks at a record that may be a worker's, and passes over one that cannot be."""
    status, identity, offset, _ = checked
    where = f"{offset} of partition {partition}"
    if status == "unreadable":
        raise Parked(f"offset {where} is no instruction.", fault=(partition, status))
    if status == "gap":
        raise Parked(
            f"the topic lacks instructions of pit {identity.pit} before {identity.seq} "
            f"(id {identity.id}, at offset {where}).",
            fault=(partition, status),
        )
    if status == "out_of_order":
        raise Parked(
            f"instruction {identity.seq} of pit {identity.pit} (id {identity.id}, at offset "
            f"{where}) comes after a higher seq, which an earlier release sent despite a gap.",
            fault=(partition, status),
        )
    seq, pit, id = identity.seq, identity.pit[:64], identity.id[:128]
    raise_alarm(
        "instruction_repeated",
        f"Offset {where} (seq {seq} of pit {pit}, id {id}) was not sent to "
        f"{operator}: {_WHY_PASSED_OVER[status]}. Only workers may write to "
        f"{topic}. If the ledger holds this id, check that the wallet was not "
        "sent a false instruction in its place.",
        operator=operator,
        pit=pit,
        seq=seq,
        id=id,
        partition=partition,
        offset=offset,
    )
