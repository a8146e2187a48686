"""What `find` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

from roundproof_analysis.search.summaries import Summary, notes_on
from roundproof_cli.render.terminal import columns
from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_schemas.display import decimal_of

ROUND_COLUMNS = ["pit", "round", "opened", "table", "dealer", "status"]
PLAYER_COLUMNS = ["operator", "player", "currency", "staked", "returned", "prizes"]
_AMOUNTS = "staked", "returned", "withheld"


def table(found: list[Summary], period: Period, *, by_player: bool) -> Iterator[str]:
    heading, say = _heading(by_player), Words()
    if any(summary.withheld for summary in found):
        heading.insert(heading.index("returned") + 1, "withheld")
    rows = (_cells(summary, heading, period) for summary in found)
    numbers = [place for place, name in enumerate(heading) if name in ("players", *_AMOUNTS)]
    first, *lines = columns([heading, *rows], right=numbers)
    yield first
    for line, summary in zip(lines, found, strict=True):
        yield line
        yield from (f"    {note}" for note in notes_on(summary, period, say))


def csv_rows(found: Iterable[Summary], period: Period, *, by_player: bool) -> Iterator[list[Any]]:
    heading, say = _heading(by_player), Words()
    last = ["withheld"] * by_player  # Programs may read the others by their places.
    yield [*heading, "notes", *last]
    for summary in found:
        notes = " ".join(notes_on(summary, period, say))
        yield [*_cells(summary, heading, period), notes, *_cells(summary, last, period)]


def _heading(by_player: bool) -> list[str]:
    return ROUND_COLUMNS + (PLAYER_COLUMNS if by_player else ["deck", "players"])


def _cells(summary: Summary, heading: list[str], period: Period) -> list[Any]:
    cells = {name: getattr(summary, name) for name in (*heading, "status", *_AMOUNTS)}
    cells |= {"opened": period.shown(summary.opened), "prizes": " ".join(summary.prizes)}
    cells["status"] += ", amended" * summary.is_amended
    cells["status"] += ", held" * any(hold.status == "waiting" for hold in summary.holds)
    for name in _AMOUNTS:
        if cells[name] is not None:
            cells[name] = decimal_of(cells[name], summary.decimals or 0)
    return [cells[name] for name in heading]
