"""How much of a ledger partition volumes hold, and bringing a file up to exactly that point."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from msgspec import structs

from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import OtherHistory, UntrustedVolume, VolumeDamaged
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.steps import Steps, fetched
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.letting_go import ROWS_PER_STEP, take_up
from roundproof_ledger.store.store import Position, Store
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import (
    Watermark,
    check_trusted,
    opened,
    signed,
)
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import Tampered
from roundproof_schemas.signed.keys import Verifier

OTHERS_PASSED_OVER = 20
"""Of the newest watermarks. An archiver with another key may write between ours."""


def watermark_at(volumes: Volumes, topic_id: str, partition: int, number: int) -> Watermark:
    """It is as its signer wrote it, whoever that is."""
    name = _name_of(topic_id, partition, number)
    found = opened(volumes.location.read(name), Watermark, volumes.url_of(name))
    if _name_of(found.topic_id, found.partition, found.number) != name:
        raise VolumeDamaged(volumes.url_of(name), "is another watermark than its name says")
    if found.pit not in found.pits:
        raise VolumeDamaged(volumes.url_of(name), "ends in a pit that it does not list")
    return found


def latest_watermark(
    volumes: Volumes, topic_id: str, partition: int, keys: Collection[Verifier]
) -> Watermark | None:
    """The newest that one of these keys signed. Raises `UntrustedVolume` if only others did."""
    refusal = None
    for number in islice(_numbers(volumes, topic_id, partition), OTHERS_PASSED_OVER):
        found = watermark_at(volumes, topic_id, partition, number)
        try:
            check_trusted(found, keys, volumes.url_of(_name_of(topic_id, partition, number)))
        except UntrustedVolume as error:
            refusal = refusal or error
        else:
            return found
    if refusal:
        raise refusal
    return None


def write_watermark(volumes: Volumes, watermark: Watermark, signer: Signer) -> None:
    """Under the next number, unless the newest goes further or this key has signed one as far.

    Readers take the newest, and a trim may have gone as far as any. So none may be a step back.
    """
    place = watermark.topic_id, watermark.partition
    while True:
        newest = next(_numbers(volumes, *place), 0)
        with suppress(UntrustedVolume, VolumeDamaged):  # A sound one after it mends that.
            if newest and watermark_at(volumes, *place, newest).offset > watermark.offset:
                return
            own = latest_watermark(volumes, *place, [signer.verifier])
            if own and own.offset >= watermark.offset:
                return
        data = signed(structs.replace(watermark, number=newest + 1), signer)
        if volumes.location.create(_name_of(*place, newest + 1), data):
            return


def position_of(watermark: Watermark) -> Position:
    return Position(watermark.offset, watermark.pit, watermark.pits[watermark.pit].size)


def catch_up(store: Store, volumes: Volumes, watermark: Watermark) -> Steps:
    """For a file that is behind a trusted watermark, or new. Commit only once all steps are done.

    Each pit goes on from a volume's state, so at most a part of its last volume is read.
    """
    for pit, marked in watermark.pits.items():
        yield from _catch_up_pit(store, PitVolumes(volumes, pit, marked.held_by), marked.size)
    store.move_to(watermark.partition, position_of(watermark))


def _catch_up_pit(store: Store, older: PitVolumes, size: int) -> Steps:
    pit = older.pit
    manifest, root = yield from fetched(lambda: (older.manifest, older.root(size)))
    if store.size_of(pit) < size == older.last:
        yield from take_up(store, older)
    elif store.size_of(pit) < manifest.first - 1 and (before := manifest.before):
        yield from take_up(store, PitVolumes(older.volumes, pit, before))
    rest = older.entries(store.size_of(pit) + 1, size)
    while part := (yield from fetched(lambda: list(islice(rest, ROWS_PER_STEP)))):
        try:
            for seq, data in part:
                copy_entry(store, decode_at(data, pit, seq), data)
        except Tampered as error:  # Its salt comes from the file's own secret.
            raise OtherHistory(older.url) from error
        store.save()
    head = store.head(pit)
    if not head or (head.size, head.root) != (size, root):
        raise OtherHistory(older.url)


def _numbers(volumes: Volumes, topic_id: str, partition: int) -> Iterator[int]:
    folder = names.watermark_folder(topic_id, partition)
    return names.numbers_in(volumes.location.names_in, folder, names.WATERMARK)


def _name_of(topic_id: str, partition: int, number: int) -> str:
    return names.numbered(names.watermark_folder(topic_id, partition), number, names.WATERMARK)
