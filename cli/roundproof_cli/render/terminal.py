"""Writing to the terminal. Users' text passes through `printable`, so it stays text."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from roundproof_schemas.display import PRIVATE_KEY, printable, width_of
from roundproof_schemas.errors import BadInput

QUIET_SECONDS = 2
_NEVER_OVERWRITTEN = b"SQLite format", b"PRIVATE+", b'{"v":1,', b'{"v":2,'


def show(*lines: str) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def warn(line: str) -> None:
    """An error quotes what it was given, which may be a key that went to the wrong flag."""
    print(printable(PRIVATE_KEY.sub("(a private key)", line)), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def show_bytes(chunks: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def write_file(path: Path, chunks: Iterable[bytes], *, is_checked: bool = False) -> None:
    """Whole or not at all, and never over a ledger, an export or a key.

    `is_checked` says that the caller has seen to that itself.
    """
    if str(path) == "-":
        return show_bytes(chunks)
    if path.is_file():
        with path.open("rb") as existing:
            if not is_checked and existing.read(16).startswith(_NEVER_OVERWRITTEN):
                raise BadInput(f"{path} holds a ledger, events or a key, so it is not overwritten.")
    elif not path.parent.is_dir() or path.exists():
        raise BadInput(f"{path} cannot be written: it is no file, or its folder does not exist.")
    aside = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with aside.open("wb") as file:
            file.writelines(chunks)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
    return None


def show_lines(lines: Iterable[bytes], things: str) -> None:
    """Stored bytes, exactly."""
    write = sys.stdout.buffer.write
    with progress(things) as advance:
        for line in lines:
            write(line + b"\n")
            advance(1)
    sys.stdout.buffer.flush()


def columns(
    rows: Iterable[Sequence[object]], right: Iterable[int] = (), indent: int = 0
) -> list[str]:
    """Rows as aligned lines. The columns in `right` hold numbers."""
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    to_the_right = set(right)

    def padded(place: int, cell: str) -> str:
        padding = " " * (widths[place] - width_of(cell))
        return padding + cell if place in to_the_right else cell + padding

    return [
        (" " * indent + "  ".join(padded(*each) for each in enumerate(row))).rstrip()
        for row in cells
    ]


@contextmanager
def progress(things: str) -> Iterator[Callable[[int], None]]:
    """A running count on standard error, once the work has taken long enough to wonder about."""
    started = shown_at = time.monotonic()
    done, on_screen = 0, sys.stderr.isatty()

    def advance(count: int) -> None:
        nonlocal done, shown_at
        done += count
        now = time.monotonic()
        if now - started > QUIET_SECONDS and now - shown_at > (0.2 if on_screen else QUIET_SECONDS):
            line = f"{done:,} {things} ({done / (now - started):,.0f} a second)"
            print(line, end="\x1b[K\r" if on_screen else "\n", file=sys.stderr, flush=True)
            shown_at = now

    try:
        yield advance
    finally:
        if on_screen and shown_at > started:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
