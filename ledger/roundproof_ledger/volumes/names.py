"""The names of a location's files. A hundred numbers share a folder, so any listing is short.

pits/main/000012/00001234.jsonl.zst
pits/main/000012/00001234.index
pits/main/000012/00001234.manifest.json
watermarks/TOPIC/PARTITION/000000/00000007.json
cosigned/main/000000/00000003.note
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

PITS, WATERMARKS, COSIGNED = "pits", "watermarks", "cosigned"
ENTRIES, INDEX, MANIFEST, WATERMARK = ".jsonl.zst", ".index", ".manifest.json", ".json"
NOTE = ".note"
ENDINGS = ENTRIES, INDEX, MANIFEST
PER_FOLDER = 100

Listing = Callable[[str], list[str]]
"""A location's `names_in`."""

# A name that starts with a dot is hidden, or means another folder. Windows drops one at the end.
_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]|\A\.|\.\Z")


def escaped(word: str) -> str:
    return _UNSAFE.sub(lambda unsafe: "~" + unsafe[0].encode().hex("~"), word)


def pit_named(folder: str) -> str | None:
    """None for a folder that is not one of ours."""
    with suppress(ValueError):
        pit = re.sub(r"~(..)", lambda digits: chr(int(digits[1], 16)), folder)
        return pit if escaped(pit) == folder else None
    return None


def folder_of(pit: str) -> str:
    return f"{PITS}/{escaped(pit)}"


def cosigned_folder(pit: str) -> str:
    return f"{COSIGNED}/{escaped(pit)}"


def watermark_folder(topic_id: str, partition: int) -> str:
    return f"{WATERMARKS}/{escaped(topic_id)}/{partition}"


def partitions_in(names_in: Listing) -> Iterator[tuple[str, int]]:
    """Each topic's id and partition that has a folder of watermarks."""
    for folder in names_in(WATERMARKS):
        if topic_id := pit_named(folder):  # An id is escaped as a pit's name is.
            for name in names_in(f"{WATERMARKS}/{folder}"):
                if re.fullmatch("0|[1-9][0-9]{0,9}", name):
                    yield topic_id, int(name)


def numbered(folder: str, number: int, ending: str) -> str:
    return f"{folder}/{number // PER_FOLDER:06}/{number:08}{ending}"


def file_of(pit: str, volume: int, ending: str) -> str:
    return numbered(folder_of(pit), volume, ending)


def note_of(pit: str, number: int) -> str:
    return numbered(cosigned_folder(pit), number, NOTE)


def numbers_in(names_in: Listing, folder: str, *endings: str) -> Iterator[int]:
    """Of the files that have one of these endings, highest first."""
    for hundred in reversed([name for name in names_in(folder) if re.fullmatch("[0-9]{6}", name)]):
        found = {
            int(name[:8])
            for name in names_in(f"{folder}/{hundred}")
            if re.fullmatch("[0-9]{8}", name[:8]) and name[:6] == hundred and name[8:] in endings
        }
        yield from sorted(found - {0}, reverse=True)
