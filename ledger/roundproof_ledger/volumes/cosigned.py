"""Cosigned checkpoints, which lie beside the volumes because no manifest waits for a witness."""

from collections.abc import Iterable, Iterator, Sequence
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
    for checkpoint in cosigned_at(volumes, pit, newest_numbers(volumes, pit)):
        latest = volumes.latest(pit) if checkpoint.size > size else None
        if not (latest and checkpoint.size <= latest.manifest.last):
            yield checkpoint


def newest_numbers(volumes: Volumes, pit: str) -> Iterator[int]:
    """Of the notes that a reader tries, highest first."""
    folder = names.cosigned_folder(pit)
    return islice(names.numbers_in(volumes.location.names_in, folder, names.NOTE), NOTES_TRIED)


def cosigned_at(volumes: Volumes, pit: str, numbers: Iterable[int]) -> Iterator[Checkpoint]:
    return (_read(volumes, pit, names.note_of(pit, number)) for number in numbers)


def write_cosigned(volumes: Volumes, pit: str, checkpoints: Sequence[Checkpoint]) -> None:
    """Oldest first, and only such as the volumes hold all of. Readers start from the last."""
    newest = list(islice(newest_numbers(volumes, pit), len(checkpoints)))
    with suppress(VolumeDamaged):  # A sound one after it mends that.
        found = list(cosigned_at(volumes, pit, reversed(newest)))
        if found == list(checkpoints) or _goes_further(volumes, found[-1:], checkpoints[-1]):
            return
    for checkpoint in checkpoints:
        is_written = False
        while not is_written:  # Another archiver may take a number first.
            name = names.note_of(pit, next(newest_numbers(volumes, pit), 0) + 1)
            is_written = volumes.location.create(name, checkpoint.note.encode())


def cosigned_names(volumes: Volumes, pit: str) -> Iterator[str]:
    folder = names.cosigned_folder(pit)
    for number in names.numbers_in(volumes.location.names_in, folder, names.NOTE):
        yield names.note_of(pit, number)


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
