"""Cosigned checkpoints, which lie beside the volumes because no manifest waits for a witness."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.notes import MAX_NOTE_BYTES
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.volumes import Volumes

NOTES_TRIED = 64
"""So that a policy which none of them meets does not read years of them."""


def cosigned_in(volumes: Volumes, pit: str, size: int) -> Iterator[Checkpoint]:
    """Newest first, for a reader that has seen `size` entries. More may be sealed by now."""
    for name in islice(cosigned_names(volumes, pit), NOTES_TRIED):
        checkpoint = _read(volumes, pit, name)
        latest = volumes.latest(pit) if checkpoint.size > size else None
        if not (latest and checkpoint.size <= latest.manifest.last):
            yield checkpoint


def write_cosigned(volumes: Volumes, pit: str, checkpoints: Sequence[Checkpoint]) -> None:
    """Oldest first, and only such as the volumes hold all of. Readers start from the last."""
    newest = list(islice(cosigned_names(volumes, pit), len(checkpoints)))
    with suppress(VolumeDamaged):  # A sound one after it mends that.
        found = [_read(volumes, pit, name) for name in reversed(newest)]
        if found == list(checkpoints) or _goes_further(volumes, found[-1:], checkpoints[-1]):
            return
    folder = names.cosigned_folder(pit)
    for checkpoint in checkpoints:
        is_written = False
        while not is_written:  # Another archiver may take a number first.
            number = next(names.numbers_in(volumes.location.names_in, folder, names.NOTE), 0) + 1
            name = names.numbered(folder, number, names.NOTE)
            is_written = volumes.location.create(name, checkpoint.note.encode())


def cosigned_names(volumes: Volumes, pit: str) -> Iterator[str]:
    folder = names.cosigned_folder(pit)
    for number in names.numbers_in(volumes.location.names_in, folder, names.NOTE):
        yield names.numbered(folder, number, names.NOTE)


def _goes_further(volumes: Volumes, found: Sequence[Checkpoint], ours: Checkpoint) -> bool:
    """As that of a second archiver may. One beyond the volumes is no archiver's."""
    if not any(each.origin == ours.origin and each.size > ours.size for each in found):
        return False
    latest = volumes.latest(ours.pit)
    return bool(latest and found[0].size <= latest.manifest.last)


def _read(volumes: Volumes, pit: str, name: str) -> Checkpoint:
    with volumes.unpacking(name):
        data = volumes.location.read(name, 0, MAX_NOTE_BYTES + 1)
        if len(data) > MAX_NOTE_BYTES:
            raise ValueError("it is too large for a checkpoint")
        if (checkpoint := Checkpoint.parse(data.decode())).pit != pit:
            raise ValueError(f"it is a checkpoint of pit {checkpoint.pit}")
    return checkpoint
