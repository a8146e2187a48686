"""Sources that are volumes, or lean on them: where copying starts, and how far the volumes go."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import count

from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.recorded import event_in
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.blocks import blocks_in
from roundproof_ledger.volumes.documents import check_trusted
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.entry_verifier import EntryVerifier
from roundproof_replay.trust import Trust
from roundproof_schemas.entries import landing_of
from roundproof_schemas.errors import Unsafe


def bases_of(stores: Iterable[Store], keep: timedelta, trust: Trust) -> dict[str, PitVolumes]:
    """By pit, the volumes that need be neither audited nor copied.

    Age is counted from the pit's last sealed entry, and not from now, so that a restore which is
    run again goes on with the same entries.
    """
    leaning = [
        (older, store) for store in stores for older in map(store.volumes_of, store.pits()) if older
    ]
    furthest = {each[0].pit: each for each in sorted(leaning, key=lambda each: each[0].last)}
    bases = (_base_of(older, store, keep) for older, store in furthest.values())
    found = {base.pit: base for base in bases if base}
    for base in found.values():
        check_trusted(base.manifest, trust.keys, base.url)
    return found


def take_unfinished(store: LocationStore) -> dict[str, int | None]:
    """An archiver may have died before a manifest. No later one could seal other entries there.

    They are decided again as they are added. Gives the first break in each pit that had some.
    """
    breaks = {}
    for pit in store.volumes.pits():
        verifier, older = EntryVerifier(store), store.volumes_of(pit)
        verifier.resume(pit)
        for name, lines in _claimed(store.volumes, pit, older.bookmark.volume if older else 0):
            if findings := verifier.check(pit, store.size_of(pit) + 1, lines)[1]:
                problem = f"has no manifest, and is wrong. {findings[0].problem.rstrip('.')}"
                raise VolumeDamaged(store.volumes.url_of(name), problem)
            store.save()
            breaks[pit] = verifier.tally.first_break
    return breaks


def check_none_leads(stores: Iterable[Store], sizes: Mapping[str, int]) -> None:
    """Workers would refuse topics that are behind their volumes."""
    leaning = (older for store in stores for older in map(store.volumes_of, store.pits()) if older)
    for volumes in {older.volumes.url: older.volumes for older in leaning}.values():
        for pit in volumes.pits():
            latest = volumes.latest(pit)
            number, last = (latest.manifest.volume, latest.manifest.last) if latest else (0, 0)
            last += sum(len(lines) for _, lines in _claimed(volumes, pit, number))
            if last > sizes.get(pit, 0):
                raise Unsafe(
                    f"{volumes.url} holds {last:,} entries of pit {pit}, and the sources only "
                    f"{sizes.get(pit, 0):,}. Stop the archiver, and add that location to them."
                )


def _claimed(volumes: Volumes, pit: str, after: int) -> Iterator[tuple[str, list[bytes]]]:
    for name in (names.file_of(pit, number, names.ENTRIES) for number in count(after + 1)):
        try:
            file = volumes.location.read(name)
        except VolumeMissing:
            return
        with volumes.unpacking(name):
            lines = [line for block in blocks_in(file) for line in block.lines]
        yield name, lines


def _base_of(older: PitVolumes, store: Store, keep: timedelta) -> PitVolumes | None:
    """The last volume is always copied, so that the topic shows every pit."""
    if not (head := store.head(older.pit)):
        return None
    oldest_kept = _seconds_at(store, head, older.last) - keep.total_seconds()

    def is_kept(volume: int) -> bool:
        last = older.volumes.sealed(older.pit, volume).manifest.last
        return _seconds_at(store, head, last) > oldest_kept

    if not (left := bisect_left(range(1, older.bookmark.volume), True, key=is_kept)):
        return None
    return PitVolumes(older.volumes, older.pit, older.volumes.sealed(older.pit, left).bookmark)


def _seconds_at(store: Store, head: Head, seq: int) -> float:
    """By the broker's clock, or else by the event's own."""
    cause = store.cause_at(head, seq)
    if (landing := landing_of(cause)) and landing.arrived_ms > 0:
        return landing.arrived_ms / 1000
    event = event_in(cause)
    return event.at.timestamp() if event else 0
