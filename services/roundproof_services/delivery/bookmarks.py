"""Reading and writing what delivery keeps about each operator.

It is all kept in Kafka, as notes. So a deliverer needs no disk, and any machine can ask after it.
If it is lost, all is sent again, which wallets allow for.

A bookmark also names a copy of each pit's last `seq`, which only saves reading the topic from its
start, and a copy of what is set aside. The offsets that Kafka holds never pass an instruction that
is set aside: how far delivery has really got is in the notes beside them. So an earlier release, or
this one if the copy is lost, sends that instruction again instead of forgetting it.
"""

from typing import Any

import msgspec

from roundproof_client.connection.cluster import Cluster
from roundproof_ledger.unmarked_formats import refuse_newer
from roundproof_services.delivery.notes import Copy, Notes
from roundproof_services.delivery.progress import Bookmark, Order, Request, Resolution
from roundproof_services.delivery.sequencing import Seqs
from roundproof_services.delivery.set_aside import SetAside, Snapshot

READS_OF_A_COPY = 5


class _Reached(msgspec.Struct):
    reached: int | None = None


class Bookmarks:
    """For any thread."""

    def __init__(self, cluster: Cluster) -> None:
        self.notes = Notes(cluster)

    def close(self) -> None:
        self.notes.close()

    def operators(self) -> list[str]:
        return self.notes.names_after("progress.")

    def read(self, operator: str) -> Bookmark:
        stored = self.notes.read(f"progress.{operator}")
        notes = stored[0].metadata if 0 in stored else None
        refuse_newer(notes or "{}", f"What `deliver` has kept of {operator}")
        bookmark = msgspec.json.decode(notes or "{}", type=Bookmark)
        for at, each in stored.items():
            reached = msgspec.json.decode(each.metadata or "{}", type=_Reached).reached
            bookmark.offsets[at] = reached or each.offset
            if reached:
                bookmark.set_aside_from[at] = each.offset
        if bookmark.partitions:  # Release 1 notes no count, so it did not write last.
            stored = self.notes.read(f"unchecked.{operator}")
        bookmark.unchecked_before = {at: each.offset for at, each in stored.items() if each.offset}
        return bookmark

    def write(self, operator: str, bookmark: Bookmark) -> None:
        notes: dict[int, dict[str, Any]] = {0: msgspec.to_builtins(bookmark)}
        del notes[0]["offsets"], notes[0]["unchecked_before"], notes[0]["set_aside_from"]
        for at in bookmark.set_aside_from:
            notes.setdefault(at, {})["reached"] = bookmark.offsets[at]
        self.notes.write(f"progress.{operator}", bookmark.offsets | bookmark.set_aside_from, notes)

    def write_unchecked(self, operator: str, bookmark: Bookmark) -> None:
        if bookmark.unchecked_before:
            self.notes.write(f"unchecked.{operator}", bookmark.unchecked_before, {})

    def read_seqs(self, operator: str, copy: Copy) -> dict[int, Seqs]:
        """By partition. Empty if the copy is missing or damaged."""
        return self.notes.read_pages("seqs", operator, copy, dict[int, Seqs]) or {}

    def write_seqs(self, operator: str, seqs: dict[int, Seqs], *, sparing: Copy) -> Copy:
        return self.notes.write_pages("seqs", operator, seqs, sparing=sparing)

    def read_set_aside(self, operator: str) -> SetAside | None:
        """None if it is lost. A running deliverer may overwrite a copy while it is being read."""
        for _ in range(READS_OF_A_COPY):
            bookmark = self.read(operator)
            if not bookmark.set_aside.pages:
                return SetAside()
            snapshot = self.notes.read_pages("set-aside", operator, bookmark.set_aside, Snapshot)
            if snapshot and bookmark.set_aside_digest in (None, snapshot.digest()):
                return SetAside(snapshot)
        return None

    def write_set_aside(self, operator: str, snapshot: Snapshot, *, sparing: Copy) -> Copy:
        if not snapshot.waiting:
            return Copy(sparing.number, 0)
        return self.notes.write_pages("set-aside", operator, snapshot, sparing=sparing)

    def read_request(self, operator: str) -> Request | None:
        return self.notes.read_one(f"requests.{operator}", Request)

    def write_request(self, operator: str, request: Request) -> None:
        self.notes.write_one(f"requests.{operator}", request)

    def read_resolution(self, operator: str) -> Resolution | None:
        return self.notes.read_one(f"decisions.{operator}", Resolution)

    def write_resolution(self, operator: str, resolution: Resolution) -> None:
        self.notes.write_one(f"decisions.{operator}", resolution)

    def read_order(self, operator: str) -> Order | None:
        return self.notes.read_one(f"orders.{operator}", Order)

    def write_order(self, operator: str, order: Order) -> None:
        self.notes.write_one(f"orders.{operator}", order)
