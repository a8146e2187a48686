"""Who must sign. The parser has checked every signature, so only whose they are matters here."""

from collections.abc import Iterable
from typing import NamedTuple

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.round import Round
from roundproof_schemas.events import (
    APPROVED_TYPES,
    Approval,
    ControlsPublished,
    Event,
    SignedApproval,
)
from roundproof_schemas.signed.controls import Officer
from roundproof_schemas.signed.events import SignedRoundClosed
from roundproof_schemas.signed.signatures import Signed

SIGNED_TYPES = APPROVED_TYPES | {"round_closed"}


class Lacking(NamedTuple):
    """The signatures that an event with an approval still needs."""

    named: list[str]
    new_officers: int = 0
    """How many more of the officers in new controls."""


def is_authorised(controls: ControlSet | None, round: Round | None, event: Event) -> bool:
    """`controls` is None only for a pit's first."""
    if event.type == "round_closed":
        return _may_close(controls, round, event)
    return not isinstance(event, Approval) or not any(lacking(controls, event))


def lacking(controls: ControlSet | None, event: Event) -> Lacking:
    signed = officers_who_signed(controls, event)
    names = (event.requested_by, event.approved_by) if isinstance(event, Approval) else ()
    named = [name for name in dict.fromkeys(names) if name not in signed]
    if not isinstance(event, ControlsPublished):
        return Lacking(named)
    new = _signers_among(event.controls.officers, event) if is_current(controls, event) else []
    return Lacking(named, max(0, 2 - len(new)))


def officers_who_signed(controls: ControlSet | None, event: Event) -> list[str]:
    """By name. For first controls, their own officers stand in."""
    if not isinstance(event, Signed) or not is_current(controls, event):
        return []
    return _signers_among(officers_for(controls, event), event)


def officers_for(controls: ControlSet | None, event: Event) -> tuple[Officer, ...]:
    if controls:
        return controls.controls.officers
    return event.controls.officers if isinstance(event, ControlsPublished) else ()


def table_key_that_signed(controls: ControlSet, table: str | None, close: Event) -> str | None:
    if type(close) is not SignedRoundClosed or close.origin != controls.origin:
        return None
    signers = close.signers
    return next((key for key in controls.keys_of_table(table) if key in signers), None)


def is_current(controls: ControlSet | None, event: Signed) -> bool:
    """Whether it was signed for this deployment, and under these controls."""
    if controls and event.origin != controls.origin:
        return False
    count = controls.count if controls else 0
    return not isinstance(event, SignedApproval) or event.under == count


def _may_close(controls: ControlSet | None, round: Round | None, close: Event) -> bool:
    if controls is None or round is None:
        return False
    if controls.controls.table_keys is None or round.status == "unopened":
        return True
    if type(close) is not SignedRoundClosed or close.deals is None:
        return False
    return bool(table_key_that_signed(controls, round.table, close)) or (
        len(officers_who_signed(controls, close)) >= 2
    )


def _signers_among(officers: Iterable[Officer], event: Event) -> list[str]:
    signers = event.signers if isinstance(event, Signed) else ()
    return [each.name for each in officers if each.key in signers and event.type in each.may]
