"""Instructions that two people have decided must never be paid.

They have a topic of their own, made at the first write-off and kept for ever, because Kafka forgets
a group's offsets. Each holds its instruction's text and no offset, so it still applies after a
restore.
"""

import logging
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Self

import msgspec
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code
from pydantic import AwareDatetime, ConfigDict, ValidationError, model_validator

from roundproof_client.connection.clients import (
    PATIENCE_SECONDS,
    admin,
    ordered_producer,
    plain_errors,
)
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import KEEP_FOR_EVER, Topic, find_topics
from roundproof_engine.refusals import is_one_person
from roundproof_ledger.files.text import read_small
from roundproof_ledger.unmarked_formats import refuse_newer
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import Approval
from roundproof_schemas.fields import Id
from roundproof_services.delivery.set_aside import Payment, payment_in

LARGEST_FILE_BYTES = 2**30
_log = logging.getLogger("roundproof.delivery")


class WriteOff(Approval):
    model_config = ConfigDict(extra="ignore")

    operator: Id
    id: Id
    at: AwareDatetime
    answer: str | None
    """The wallet's, if it was ever sent."""
    instruction: str
    """Exactly as the wallet topic has it."""

    @property
    def payment(self) -> Payment:
        return msgspec.json.decode(self.instruction, type=Payment)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if not self.reason.strip() or not self.requested_by.strip() or not self.approved_by.strip():
            raise ValueError("a write-off needs two names and a reason")
        if is_one_person(self):
            raise ValueError("a write-off needs a second person")
        payment = payment_in(self.instruction.encode())
        if not payment or payment.id != self.id:
            raise ValueError("its instruction does not have its id")
        return self


def read_write_offs(cluster: Cluster, operator: str | None = None) -> list[WriteOff]:
    """The oldest first. Of two for one instruction, the first stands."""
    topic = _topic(cluster)
    if not topic:
        return []
    found: dict[str, WriteOff] = {}
    with TopicReader(cluster, topic, "oldest") as reader:
        for record in (each for records in reader.until_now() for each in records):
            refuse_newer(record.value, f"Offset {record.offset} of {topic.name}")
            try:
                write_off = WriteOff.model_validate_json(record.value)
            except ValidationError:
                _log.warning("Offset %d of %s is no write-off.", record.offset, topic.name)
                continue
            if operator in (None, write_off.operator):
                found.setdefault(write_off.instruction, write_off)
    return list(found.values())


def store_write_offs(cluster: Cluster, write_offs: Iterable[WriteOff]) -> list[WriteOff]:
    """Gives those that were new."""
    known = {each.instruction for each in read_write_offs(cluster)}
    new = [each for each in write_offs if each.instruction not in known]
    if not new:
        return []
    if not _topic(cluster):
        _create_topic(cluster)
    with plain_errors(cluster), closing(ordered_producer(cluster)) as producer:
        values = (each.model_dump_json().encode() for each in new)
        for sent in [producer.send(_name(cluster), value, partition=0) for value in values]:
            sent.get(PATIENCE_SECONDS)
    return new


def write_offs_in(path: Path) -> list[WriteOff]:
    write_offs = []
    for number, line in enumerate(read_small(path, LARGEST_FILE_BYTES).split("\n"), 1):
        refuse_newer(line, f"Line {number} of {path}")
        try:
            write_offs += [WriteOff.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise BadInput(f"Line {number} of {path} is no write-off: {fault_in(error)}.") from None
    return write_offs


def fault_in(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])


def _name(cluster: Cluster) -> str:
    return f"{cluster.prefix}.write-offs"


def _topic(cluster: Cluster) -> Topic | None:
    """Only Kafka's word that there is none counts as that."""
    with admin(cluster) as client:
        (described,) = client.describe_topics([_name(cluster)])
    if described["error_code"] == UnknownTopicOrPartitionError.errno:
        return None
    return find_topics(cluster, _name(cluster))[0]


def _create_topic(cluster: Cluster) -> None:
    (wallet,) = find_topics(cluster, cluster.wallet)
    durable = {
        "min.insync.replicas": str(max(1, wallet.replication - 1)),
        "unclean.leader.election.enable": "false",
    }
    shape = {"num_partitions": 1, "replication_factor": wallet.replication}
    wanted = {_name(cluster): shape | {"configs": KEEP_FOR_EVER | durable}}
    with admin(cluster) as client:
        (result,) = client.create_topics(wanted, raise_errors=False)["topics"]
        if result["error_code"] not in (0, TopicAlreadyExistsError.errno):
            raise for_code(result["error_code"])(result["error_message"])
