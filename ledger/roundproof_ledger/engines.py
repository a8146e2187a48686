"""Which parser and engine judge an event. An entry names its own, and is always judged by that.

A released version never changes. New behaviour, even one more field in an event, is a new row.
"""

from collections.abc import Callable
from dataclasses import dataclass

from roundproof_engine.apply import apply
from roundproof_engine.controls import decide as under_controls
from roundproof_engine.decide import decide, refuse
from roundproof_engine.decision import Decision
from roundproof_engine.pit import Pit
from roundproof_engine.revisions import Settlement, settle
from roundproof_engine.round import Cards, Round
from roundproof_schemas.events import Event
from roundproof_schemas.parsing import Parser, parse_event, parse_unsigned_event
from roundproof_schemas.verdicts import Code


@dataclass(frozen=True, slots=True)
class Engine:
    version: int
    parse: Parser
    decide: Callable[[Pit, Round | None, Event, bytes, Parser], Decision]
    apply: Callable[[Pit, Round | None, Event, bytes, Decision, int], None]
    refuse: Callable[[Pit, Round, Event, Code], Decision]
    """For one player's evidence, where a refusal may be due to players who are out of sight."""
    settle: Callable[[Pit, Round, Cards], Settlement]
    """For asking what other rules would have paid."""


ENGINES = {
    1: Engine(1, parse_unsigned_event, decide, apply, refuse, settle),
    2: Engine(2, parse_event, under_controls.decide, apply, under_controls.refuse, settle),
}
"""By version. The codec gives out no entry that names another."""


def engine_of(pit: Pit) -> Engine:
    """For its next record, unless that is its first controls."""
    return ENGINES[2 if pit.controls else 1]
