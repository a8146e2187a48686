"""What a person can ask of an operator's delivery."""

import time
from collections.abc import Callable
from contextlib import closing

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.notes import trimmed_away
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.progress import Bookmark, Request, Resolution, Span
from roundproof_services.delivery.sequencing import CheckedRecord, Seqs
from roundproof_services.delivery.trims import notes_ahead_of, seqs_at_cut

ANSWER_SECONDS = 5
IDS_SHOWN = 10


def redeliver(cluster: Cluster, operator: str, start: tuple[str, int] | None) -> bool:
    """`start` is a pit and a `seq`. Says whether a deliverer has taken the request up yet."""
    with closing(Bookmarks(cluster)) as bookmarks:
        bookmark = bookmark_of(bookmarks, operator)
        request = _request_from(cluster, operator, bookmark, *start) if start else Request()
        _check_nothing_waits(bookmarks, operator)
        bookmarks.write_request(operator, request)
        return comes_true(lambda: bookmarks.read(operator).last_request == request.id)


def pass_over(cluster: Cluster, operator: str, id: str | None) -> bool:
    """The record that parked the operator. One that its wallet refused must be named."""
    with closing(Bookmarks(cluster)) as bookmarks:
        bookmark = bookmark_of(bookmarks, operator)
        span = _parked_at(operator, bookmark)
        offset = span.first
        if id is not None or bookmark.refused:
            offset = _offset_of(id, operator, _records_in(cluster, operator, bookmark, span))
        return _submit(bookmarks, operator, Resolution("pass_over", span.partition, offset))


def accept_gap(cluster: Cluster, operator: str) -> bool:
    with closing(Bookmarks(cluster)) as bookmarks:
        bookmark = bookmark_of(bookmarks, operator)
        span = _parked_at(operator, bookmark)
        if not bookmark.fault or bookmark.fault[1] == "unreadable":
            raise BadInput(f"Delivery to {operator} is parked, but not at a gap: {bookmark.parked}")
        return _submit(bookmarks, operator, Resolution("accept_gap", span.partition, span.first))


def bookmark_of(bookmarks: Bookmarks, operator: str) -> Bookmark:
    bookmark = bookmarks.read(operator)
    if not bookmark.offsets:
        raise BadInput(f"Nothing has ever been delivered to {operator}; check the name.")
    return bookmark


def _parked_at(operator: str, bookmark: Bookmark) -> Span:
    if not bookmark.parked:
        raise BadInput(f"Delivery to {operator} is not parked at a record; see `status`.")
    if not bookmark.parked_at:
        raise BadInput(
            f"Delivery to {operator} was parked by an earlier release, which did not note at which "
            "record. Run `redeliver` without this flag first, with this release's `deliver` "
            "running. If it parks again, repeat this command."
        )
    return bookmark.parked_at


def _records_in(
    cluster: Cluster, operator: str, bookmark: Bookmark, span: Span
) -> list[CheckedRecord]:
    """The operator's own. Their statuses mean nothing, since what came before is not read."""
    (topic,) = find_topics(cluster, cluster.wallet)
    checker = bookmark.seq_checker(operator, span.partition, Seqs())
    with TopicReader(cluster, topic, {span.partition: span.first}) as reader:
        records = reader.between({span.partition: range(span.first, span.last + 1)})
        return [checked for each in records if (checked := checker.check(each.offset, each.value))]


def _offset_of(id: str | None, operator: str, records: list[CheckedRecord]) -> int:
    named = [each.offset for each in records if each.identity.id == id]
    if len(named) == 1:
        return named[0]
    if named:
        raise BadInput(
            f"{len(named)} records of the refused batch have the id {id!r}. Restart `deliver` with "
            f"`batch = 1` for {operator} and run `redeliver`, so that it parks at just one."
        )
    ids = ", ".join(repr(each.identity.id[:128]) for each in records[:IDS_SHOWN])
    if len(records) > IDS_SHOWN:
        ids += f" and {len(records) - IDS_SHOWN} more"
    if id is not None:
        raise BadInput(f"Delivery to {operator} is parked at {ids}, not at {id!r}.")
    raise BadInput(
        f"The wallet of {operator} refused {ids}. An id that the ledger holds is real, and must be "
        "paid unless its bets were never debited. To pass over one that must not be, add --id ID."
    )


def _submit(bookmarks: Bookmarks, operator: str, resolution: Resolution) -> bool:
    _check_nothing_waits(bookmarks, operator)
    bookmarks.write_resolution(operator, resolution)
    return comes_true(lambda: bookmarks.read(operator).has_applied(resolution))


def _check_nothing_waits(bookmarks: Bookmarks, operator: str) -> None:
    request, resolution = bookmarks.read_request(operator), bookmarks.read_resolution(operator)
    bookmark = bookmarks.read(operator)
    is_request_waiting = request and request.pit and request.id != bookmark.last_request
    if is_request_waiting or (resolution and bookmark.can_apply(resolution)):
        raise Unfinished(f"An earlier request for {operator} still waits; is `deliver` running?")


def comes_true(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + ANSWER_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _request_from(
    cluster: Cluster, operator: str, bookmark: Bookmark, pit: str, seq: int
) -> Request:
    """From the record that delivery takes for this `seq`, not from any that claims it."""
    (topic,) = find_topics(cluster, cluster.wallet)
    partition = partition_of(pit, bookmark.partition_count)
    note = notes_ahead_of(cluster, {partition: 0}).get(partition)
    seqs = seqs_at_cut(note, operator) if note else Seqs()
    if seq <= (gone := seqs.last.get(pit, 0)):
        raise Unfinished(
            f"Kafka can send {operator} the instructions of pit {pit} only from {gone + 1} on. "
            f"{trimmed_away(cluster, topic, partition)}"
        )
    checker = bookmark.seq_checker(operator, partition, seqs)
    with TopicReader(cluster, topic, {partition: seqs.offset}) as reader:
        for record in (each for records in reader.until_now() for each in records):
            checked = checker.check(record.offset, record.value)
            due = checked.identity if checked and checked.status == "due" else None
            if due and (due.pit, due.seq) == (pit, seq):
                return Request(pit, partition, record.offset)
    raise BadInput(f"{operator} has no instruction {seq} in pit {pit}.")
