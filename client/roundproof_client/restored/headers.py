"""The record headers by which restored topics say what they are.

A restore changes no entry and adds none, so it has nowhere else to speak. The offsets that a copied
entry names are those of another cluster, and mean nothing on this one.
"""

from collections.abc import Mapping

from roundproof_client.unpacking.batches import Headers

Header = tuple[str, bytes]
_RESTORE = "roundproof-restore"

COPY = _RESTORE, b"copy"
"""On each entry and instruction that a restore wrote."""
EARLY_COPY = _RESTORE, b"early-copy"
LATER_COPY = _RESTORE, b"later-copy"
"""In its place, on the instructions of a ledger that was restored before: from until then, and
from afterwards."""
LAST_COPY = f"{_RESTORE}-ends", b"here"
"""On the last copied entry of a partition."""
PLAN = f"{_RESTORE}-plan"
TOPIC = f"{_RESTORE}-topic"
"""On every instruction of a restored wallet topic, copied or new: that topic's id."""


def is_copy(headers: Headers) -> bool:
    return COPY in headers or EARLY_COPY in headers or LATER_COPY in headers


def restored_topic_in(headers: Headers) -> bytes | None:
    return next((value for name, value in headers if name == TOPIC), None)


def wallet_headers(topic_ids: Mapping[str, str]) -> list[Header]:
    return [(TOPIC, topic_ids["wallet"].encode())]
