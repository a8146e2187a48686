"""What `status` says about delivery."""

from contextlib import closing
from typing import Any

from msgspec.structs import asdict

from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import find_topics
from roundproof_client.transactions import ends_of
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.census import Census
from roundproof_services.delivery.roster import served_operators
from roundproof_services.delivery.set_aside import SetAside


def delivery_report(cluster: Cluster) -> dict[str, list[dict[str, Any]]]:
    with closing(Bookmarks(cluster)) as bookmarks:
        known = {operator: bookmarks.read(operator) for operator in bookmarks.operators()}
        if not known:
            return {"deliveries": [], "unaddressed": []}
        (topic,) = find_topics(cluster, cluster.wallet)
        set_aside = {operator: bookmarks.read_set_aside(operator) for operator in known}
        served = served_operators(bookmarks.notes)
        unaddressed = Census(bookmarks.notes, topic).unaddressed(bookmarks, served)
    with admin(cluster) as client:
        ends = ends_of(client, topic)
    blocked_at = [
        {"partition": at, "offset": end.committed} for at, end in ends.items() if end.is_blocked
    ]
    deliveries = [
        {
            "operator": operator,
            "parked": bookmark.parked,
            "lag_offsets": bookmark.lag(ends),
            "blocked_at": blocked_at,
            "set_aside": _listed(set_aside[operator]),
        }
        for operator, bookmark in known.items()
    ]
    return {"deliveries": deliveries, "unaddressed": unaddressed}


def _listed(set_aside: SetAside | None) -> list[dict[str, Any]] | None:
    if set_aside is None:
        return None
    return [
        asdict(each.payment)
        | {"answer": each.answer, "is_resending": each.payment.player in set_aside.resending}
        for each in set_aside
    ]
