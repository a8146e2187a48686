"""Which records of the wallet topic delivery still needs, by what deliverers have stored."""

from functools import cache
from typing import NamedTuple

from roundproof_client.topics import Topic
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.roster import Claim


class _Need(NamedTuple):
    offset: int
    """From here on."""
    why: str


class Unsent:
    """Each operator's notes are read once: delivery moves back only when a person asks."""

    def __init__(self, bookmarks: Bookmarks, topic: Topic, *, had_deliverer: bool) -> None:
        self._bookmarks, self._topic = bookmarks, topic
        self.has_deliverer = had_deliverer or bool(bookmarks.notes.names_after(""))
        self._needs = cache(self._read_needs)

    def why_needed(self, operator: str, partition: int, offset: int) -> str | None:
        needs = self._needs(operator, partition)
        return next((need.why for need in needs if need.offset <= offset), None)

    def _read_needs(self, operator: str, partition: int) -> list[_Need]:
        bookmarks = self._bookmarks
        # First, since a deliverer that takes a request up moves its bookmark back as it does so.
        request = bookmarks.read_request(operator)
        bookmark = bookmarks.read(operator)
        claim = bookmarks.notes.read_one(f"served.{operator}", Claim)
        needs = []
        is_of_this_topic = bookmark.topic_id in (None, self._topic.id)
        if is_of_this_topic and partition in bookmark.set_aside_from:
            needs.append(_Need(bookmark.set_aside_from[partition], f"set aside for {operator}"))
        is_waiting = request and request.pit and request.id != bookmark.last_request
        if request and is_waiting and request.partition == partition:
            needs.append(_Need(request.offset, f"to be sent again to {operator}"))
        if claim and claim.way == "kafka":
            return needs
        if bookmark.offsets or claim:
            reached = bookmark.offsets.get(partition, 0) if is_of_this_topic else 0
            state = "parked for" if bookmark.parked else "not yet sent to"
            needs.append(_Need(reached, f"{state} {operator}"))
        elif self.has_deliverer:
            needs.append(_Need(0, f"for {operator}, who has no address and is not a Kafka reader"))
        return needs
