"""A trim, partition by partition: check, write the note, delete, and discard older notes.

Nothing is deleted before its note is stored, and each step can be repeated. So a trim may be
killed at any point, or run beside another.
"""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from kafka import TopicPartition
from msgspec import structs

from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import despite_trims, first_records
from roundproof_client.topics import Topic, find_topics, log_starts
from roundproof_client.trimmed.formats import LedgerNote, WalletNote
from roundproof_client.trimmed.keeping import PitAt, write_ledger_note
from roundproof_client.trimmed.notes import trimmed_away
from roundproof_client.trimmed.records import AnyNote, NoteRecords
from roundproof_ledger.errors import StoreAway
from roundproof_ledger.sources import Progress
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.errors import BadInput, RoundproofError, Unfinished, Unsafe
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.unsent import Unsent
from roundproof_services.trim.cuts import NOT_SEALED, Cut
from roundproof_services.trim.events_cut import events_cut
from roundproof_services.trim.held import Held, holds
from roundproof_services.trim.ledger_cut import ledger_cut
from roundproof_services.trim.wallet_cut import wallet_cut
from roundproof_services.worker.safety import Layout, check_history, topic_ids


@dataclass(slots=True)
class Outcome:
    cuts: list[Cut] = field(default_factory=list)
    findings: dict[int, RoundproofError] = field(default_factory=dict)
    """By partition: what stopped it."""


class Trim:
    def __init__(
        self,
        cluster: Cluster,
        trusted: TrustedVolumes,
        keep: timedelta,
        *,
        is_dry_run: bool = False,
        progress: Progress = lambda _: None,
    ) -> None:
        self._cluster, self._trusted = cluster, trusted
        self._is_dry_run, self._progress = is_dry_run, progress
        self._until_ms = int((time.time() - keep.total_seconds()) * 1000)
        topics = find_topics(cluster, cluster.events, cluster.ledger, cluster.wallet)
        self._events, self._ledger, self._wallet = topics
        check_history(cluster, Layout(self._ledger.partitions, topic_ids(*topics)))

    def run(self, *, with_wallet: bool) -> Outcome:
        outcome, unmarked = Outcome(), []
        steps: list[Callable[[Held], list[Cut]]] = [self._trim_ledger_and_events]
        steps += [self._trim_wallet] * with_wallet
        for partition in range(self._ledger.partitions):
            try:
                if watermark := self._trusted.watermark(self._ledger.id, partition):
                    held = Held(self._trusted, watermark)
                    for step in steps:
                        outcome.cuts += despite_trims(partial(step, held))
                else:
                    unmarked.append(partition)
            except RoundproofError as error:
                outcome.findings[partition] = error
                if isinstance(error, StoreAway | BadInput):  # The others would meet it too.
                    break
        if unmarked:
            outcome.cuts += self._unmarked(unmarked)
        return outcome

    def _unmarked(self, partitions: list[int]) -> list[Cut]:
        cluster, ledger = self._cluster, self._ledger
        starts, in_use = log_starts(cluster, ledger), first_records(cluster, ledger)
        is_unknown = len(partitions) == ledger.partitions and (in_use or any(starts.values()))
        if is_unknown and not any(holds(self._trusted, each) for each in in_use.values()):
            raise Unfinished(
                f"{self._trusted.volumes.url} has no watermark of this {ledger.name}, so nothing "
                "was deleted. Check that these are its volumes, and that `roundproof archive "
                "--volumes` has sealed some."
            )
        waiting = (at for at in partitions if at in in_use)
        return [Cut(ledger.name, at, starts[at], starts[at], 0, NOT_SEALED) for at in waiting]

    def _trim_ledger_and_events(self, held: Held) -> list[Cut]:
        cluster, partition, progress = self._cluster, held.watermark.partition, self._progress
        base = self._note_at_start(self._ledger, partition, LedgerNote(cut=0, location="", pits={}))
        ledger = ledger_cut(cluster, self._ledger, base, held, self._until_ms, progress)
        start = log_starts(cluster, self._events)[partition]
        events, gone = events_cut(cluster, self._events, start, ledger, held, progress)
        if self._is_dry_run:
            return [events, ledger.cut]
        written = None
        if ledger.moved:
            with LocationStore.standing_at(list(map(held.volumes_of, ledger.moved))) as store:
                pits = {pit: PitAt(store, size) for pit, size in ledger.moved.items()}
                note = structs.replace(ledger.note, events_gone=gone)
                written = write_ledger_note(cluster, self._ledger, partition, note, pits)
        self._delete(self._events, events)  # First: the new note says that these have gone.
        self._delete(self._ledger, ledger.cut)
        if written:
            written.discard_older()
        return [events, ledger.cut]

    def _trim_wallet(self, held: Held) -> list[Cut]:
        cluster, wallet, partition = self._cluster, self._wallet, held.watermark.partition
        first = WalletNote(cut=0, location="", sizes={}, lasts={})
        base = self._note_at_start(wallet, partition, first)
        with closing(Bookmarks(cluster)) as bookmarks:
            unsent = Unsent(bookmarks, wallet, had_deliverer=base.has_deliverer)
            cut, note = wallet_cut(
                cluster, wallet, base, held, unsent, self._until_ms, self._progress
            )
        if cut.records and not self._is_dry_run:
            records = NoteRecords(cluster, wallet, partition)
            records.write(note)
            self._delete(wallet, cut)
            records.discard(note.cut)
        return [cut]

    def _note_at_start(self, topic: Topic, partition: int, first: AnyNote) -> AnyNote:
        """`first` is for a partition that lacks nothing."""
        start = log_starts(self._cluster, topic)[partition]
        note = NoteRecords(self._cluster, topic, partition).note_for(start, type(first))
        if (note.cut if note else 0) == start:
            return note or first
        if log_starts(self._cluster, topic)[partition] != start:  # Another trim has gone on.
            raise trimmed_away(self._cluster, topic, partition)
        raise Unsafe(
            f"Partition {partition} of {topic.name} starts at offset {start}, where no trim has "
            "left a note, so nothing says what was deleted. Fill new topics with `roundproof "
            "restore`."
        )

    def _delete(self, topic: Topic, cut: Cut) -> None:
        if not cut.records:
            return
        if find_topics(self._cluster, topic.name)[0].id != topic.id:
            raise Unsafe(f"The topic {topic.name} was made again while it was being checked.")
        with admin(self._cluster) as client:
            client.delete_records({TopicPartition(topic.name, cut.partition): cut.offset})
