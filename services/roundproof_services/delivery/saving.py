"""When a sender's progress is written to Kafka."""

import asyncio
import logging
import math
import time
from copy import deepcopy

from roundproof_schemas.errors import RoundproofError
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.notes import REFRESH_SECONDS, Copy
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sender import WebhookSender
from roundproof_services.delivery.sequencing import Seqs

SECONDS_PER_PAGE = 1
"""The more pages the seqs fill, the less often they are written. A restart reads the rest."""
_log = logging.getLogger("roundproof.delivery")


class Saver:
    def __init__(self, sender: WebhookSender, bookmarks: Bookmarks) -> None:
        self._sender = sender
        self._bookmarks = bookmarks
        self._bookmark: Bookmark | None = None
        self._seqs_offsets: dict[int, int] | None = None
        self._seqs_saved_at = -math.inf
        self._set_aside_changes: int | None = None
        self._set_aside_from: dict[int, int] = {}
        self._refreshed_at = -math.inf

    async def save(self, *, is_last: bool = False) -> None:
        """Whatever has changed. The copies go first, so the bookmark names only whole ones."""
        sender, now = self._sender, time.monotonic()
        is_stale = now - self._refreshed_at > REFRESH_SECONDS
        offsets = {partition: each.offset for partition, each in sender.seqs.items()}
        pause = (sender.bookmark.seqs.pages - 1) * SECONDS_PER_PAGE
        is_time = is_last or now - self._seqs_saved_at >= pause
        # Both are taken before any wait, so the bookmark is past nothing that the copy lacks.
        bookmark, changes = deepcopy(sender.bookmark), sender.set_aside.changes
        if is_stale or changes != self._set_aside_changes:
            self._set_aside_from = sender.set_aside.earliest_offsets()
            snapshot = sender.set_aside.snapshot()
            bookmark.set_aside_digest = snapshot.digest() if snapshot.waiting else None
            bookmark.set_aside = await asyncio.to_thread(
                self._bookmarks.write_set_aside,
                sender.operator,
                snapshot,
                sparing=bookmark.set_aside,
            )
        bookmark.set_aside_from = {
            at: first for at, first in self._set_aside_from.items() if first < bookmark.offsets[at]
        }
        if is_stale:  # As at the first save, so it is there before the bookmark.
            await asyncio.to_thread(self._bookmarks.write_unchecked, sender.operator, bookmark)
        is_saving_seqs = is_stale or (is_time and offsets != self._seqs_offsets)
        if is_saving_seqs:
            bookmark.seqs = await self._write_seqs(sparing=bookmark.seqs)
        if is_saving_seqs or bookmark != self._bookmark:
            await asyncio.to_thread(self._bookmarks.write, sender.operator, bookmark)
            self._bookmark = bookmark
            sender.bookmark.seqs, sender.bookmark.set_aside = bookmark.seqs, bookmark.set_aside
            sender.bookmark.set_aside_digest = bookmark.set_aside_digest
        self._set_aside_changes = changes
        if is_saving_seqs:
            self._seqs_offsets, self._seqs_saved_at = offsets, time.monotonic()
        if is_stale:
            self._refreshed_at = now

    async def _write_seqs(self, sparing: Copy) -> Copy:
        operator = self._sender.operator
        seqs = {
            at: Seqs(each.offset, dict(each.last), dict(each.jumps))
            for at, each in self._sender.seqs.items()
        }
        try:
            return await asyncio.to_thread(
                self._bookmarks.write_seqs, operator, seqs, sparing=sparing
            )
        except RoundproofError as error:  # They only save time, so the bookmark need not wait.
            _log.warning("The seqs of %s were not saved: %s", operator, error)
            return sparing
