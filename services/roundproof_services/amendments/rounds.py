"""Trying out a void, a correction or an adjustment on the rounds that it names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roundproof_replay.rounds.record import find_pit
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.amendments import Amendments, Route, Trial, amendments_at
from roundproof_services.amendments.round_lists import Listed, rounds_in


def rounds_to_void(round_ids: list[str], file: Path | None, pit: str | None) -> list[Listed]:
    listed = [(pit, round_id) for round_id in round_ids]
    listed += [(its_pit or pit, each) for its_pit, each in (rounds_in(file) if file else [])]
    if other := next((each for each, _ in listed if pit and each != pit), None):
        raise BadInput(f"The list has rounds of pit {other}, not only of {pit}.")
    if not listed:
        raise BadInput("No round is named: give their ids, or --rounds FILE.")
    return listed


@contextmanager
def trying_on_rounds(
    route: Route, rounds: list[Listed], fields: dict[str, Any], case: str
) -> Iterator[tuple[Amendments, list[Trial]]]:
    """A round that is listed twice is tried once."""
    pits = {pit for pit, _ in rounds}
    with amendments_at(route, pits.pop() if len(pits) == 1 else None) as amendments:
        found = dict.fromkeys(
            (find_pit(amendments.store, each, pit).pit, each) for pit, each in rounds
        )
        tried = [
            amendments.try_out(case, fields | {"pit": pit, "round": each}) for pit, each in found
        ]
        yield amendments, tried
