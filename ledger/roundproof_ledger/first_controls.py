"""How a pit passes from engine 1 to engine 2: only by first controls that will be accepted.

Any other version 2 event is `malformed` there, so that the pit's ledger stays release 1's.
"""

from collections.abc import Collection

from roundproof_engine.controls.authority import lacking
from roundproof_engine.pit import Pit
from roundproof_ledger.engines import ENGINES
from roundproof_schemas.errors import MalformedEvent, MalformedSignedEvent
from roundproof_schemas.events import ControlsPublished, Event
from roundproof_schemas.signed.keys import name_of

Roots = Collection[str]
"""Verifier keys. Each vouches for the first controls whose `origin` is its name."""


def check_first_controls(pit: Pit, event: Event, text: bytes, roots: Roots | None) -> None:
    """Of a version 2 event for a pit without controls. With no `roots`, none need have signed."""
    if not isinstance(event, ControlsPublished):
        raise MalformedSignedEvent(f"is 2, and pit {pit.id} has no controls, so takes only 1", "v")
    if problem := _problem_with(pit, event, text, roots):
        raise MalformedSignedEvent(f"these first controls would not be accepted: {problem}")


def is_rooted(event: ControlsPublished, roots: Roots) -> bool:
    return any(key in roots and name_of(key) == event.origin for key in event.signers)


def reason_in(pit: Pit, error: MalformedEvent, text: bytes) -> str:
    """For its entry. Engine 1's own words come first, since its audit looks for them."""
    if pit.controls is None and isinstance(error, MalformedSignedEvent):
        try:
            ENGINES[1].parse(text)
        except MalformedEvent as to_engine_1:
            return f"{to_engine_1} (in a pit without controls); as a signed event, {error}"
    return str(error)


def _problem_with(pit: Pit, event: ControlsPublished, text: bytes, roots: Roots | None) -> str:
    code = ENGINES[2].decide(pit, None, event, text, ENGINES[2].parse).code
    if code == "not_authorised":
        if event.under:
            return "`under` should be 0"
        named = lacking(None, event).named
        who = " and ".join(named) if named else "a second of their officers"
        return f"they lack the signature of {who}, as an officer who may sign them"
    if code:
        return code
    if roots is not None and not is_rooted(event, roots):
        return f"they are not signed by a key named {event.origin} that the worker has as --root"
    return ""
