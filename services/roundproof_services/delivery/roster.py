"""Which operators somebody serves. Several deliverers learn of each other only through this."""

import time
from collections.abc import Iterable
from typing import Literal

import msgspec

from roundproof_services.delivery.notes import Notes

RENEW_SECONDS = 60
LAPSE_SECONDS = 300


class Claim(msgspec.Struct, frozen=True):
    """A deliverer's word that it has an operator's address, or that the operator needs none."""

    way: Literal["http", "kafka"]
    at: int

    @property
    def stands(self) -> bool:
        """An operator goes on reading Kafka while every deliverer is down."""
        return self.way == "kafka" or time.time() - self.at < LAPSE_SECONDS


def claim(notes: Notes, addressed: Iterable[str], kafka_readers: Iterable[str]) -> None:
    for operator in addressed:
        notes.write_one(f"served.{operator}", Claim("http", int(time.time())))
    for operator in kafka_readers:
        notes.write_one(f"served.{operator}", Claim("kafka", int(time.time())))


def served_operators(notes: Notes) -> set[str]:
    """Release 1 makes no claims, so there a bookmark has to do."""
    claims = {
        name: notes.read_one(f"served.{name}", Claim) for name in notes.names_after("served.")
    }
    unclaimed = {name for name in notes.names_after("progress.") if not claims.get(name)}
    return unclaimed | {name for name, each in claims.items() if each and each.stands}
