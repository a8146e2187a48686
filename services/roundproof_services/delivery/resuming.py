"""Making each operator's sender from what is stored."""

import logging
from pathlib import Path

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic
from roundproof_schemas.errors import BadInput
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.config import Route
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sender import WebhookSender
from roundproof_services.delivery.set_aside import SetAside
from roundproof_services.delivery.write_offs import read_write_offs

_log = logging.getLogger("roundproof.delivery")


def resume(
    cluster: Cluster,
    topic: Topic,
    routes: dict[str, Route],
    bookmarks: Bookmarks,
    archive: Path | None,
) -> list[WebhookSender]:
    senders = []
    for operator, route in routes.items():
        bookmark, set_aside = _stored(topic, operator, bookmarks)
        seqs = bookmarks.read_seqs(operator, bookmark.seqs)
        _log.info("Delivery to %s is %s.", operator, "parked" if bookmark.parked else "starting")
        if any(bookmark.offsets.values()) and not seqs:
            _log.info("The topic is read from its start, once, to learn the seqs of %s.", operator)
        if set_aside:
            _log.warning("Instructions still set aside for %s: %d.", operator, len(set_aside))
        senders.append(WebhookSender(cluster, operator, route, bookmark, seqs, archive, set_aside))
    try:
        write_offs = read_write_offs(cluster)
    except BadInput:  # Those who never set anything aside need no right to that topic.
        if any(each.takes_orders or bookmarks.read_order(each.operator) for each in senders):
            raise
        write_offs = []
    for sender in senders:
        sender.apply_write_offs(each for each in write_offs if each.operator == sender.operator)
    return senders


def _stored(topic: Topic, operator: str, bookmarks: Bookmarks) -> tuple[Bookmark, SetAside | None]:
    bookmark, set_aside = bookmarks.read(operator), None
    if bookmark.topic_id not in (None, topic.id):
        _log.warning("The wallet topic is a new one, so all is sent to %s again.", operator)
        bookmark = Bookmark(last_request=bookmark.last_request, last_order=bookmark.last_order)
    elif (set_aside := bookmarks.read_set_aside(operator)) is None:
        _log.warning(
            "The list of what was set aside for %s is lost, so it is sent again.", operator
        )
        bookmark.offsets |= bookmark.set_aside_from
        bookmark.unpark()  # The record that parked it is no longer the next.
    bookmark.offsets = dict.fromkeys(range(topic.partitions), 0) | bookmark.offsets
    bookmark.partitions, bookmark.topic_id = bookmark.partitions or topic.partitions, topic.id
    return bookmark, set_aside
