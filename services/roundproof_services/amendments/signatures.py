"""Whose signatures a request has, whose it may take, and whose it still needs."""

from collections.abc import Iterable
from typing import NamedTuple

from roundproof_engine.controls import authority
from roundproof_engine.controls.control_set import ControlSet
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import Approval, ControlsPublished, SignedApproval
from roundproof_schemas.signed.controls import Officer
from roundproof_schemas.signed.events import SignedEvent
from roundproof_schemas.signed.keys import name_of
from roundproof_schemas.signed.signatures import Signature


class Standing(NamedTuple):
    has: list[str]
    """Who had signed when it came to us, in words."""
    needs: list[str]
    """Who must still sign, after us."""


def standing_of(
    controls: ControlSet | None, event: SignedEvent, ours: set[str], *, needs_root: bool
) -> Standing:
    """Raises if it could never be authorised, or one of our keys would count for nothing."""
    _check_current(controls, event)
    for name in (event.requested_by, event.approved_by) if isinstance(event, Approval) else ():
        _check_officer(controls, event, name)
    useful = _useful_keys(controls, event)
    for key in ours - useful:
        raise BadInput(_why_useless(controls, event, key))
    has = [_signer(controls, key, useful) for key in sorted(event.signers - ours)]
    return Standing(has, _needs(controls, event, needs_root))


def as_if_signed(controls: ControlSet | None, event: SignedEvent) -> SignedEvent:
    """For a trial that is never committed."""
    keys = event.signers | _useful_keys(controls, event)
    signatures = tuple(Signature.model_construct(key=key, sig="") for key in keys)
    return event.model_copy(update={"signatures": signatures})


def _signer(controls: ControlSet | None, key: str, useful: set[str]) -> str:
    """Anyone can make a key with an officer's name, and list it in controls of their own."""
    if key not in useful:
        return f"{name_of(key)} (with a key that does not count)"
    if controls and key not in controls.officers:
        return f"{name_of(key)} (with a key that is new in these controls, and no officer's yet)"
    return name_of(key)


def _needs(controls: ControlSet | None, event: SignedEvent, needs_root: bool) -> list[str]:
    if not isinstance(event, Approval):
        return ["another officer"] * (len(authority.officers_who_signed(controls, event)) < 2)
    needs, new_officers = authority.lacking(controls, event)
    if new_officers and isinstance(event, ControlsPublished):
        unsigned = [
            each
            for each in _who_may(event.controls.officers, event)
            if each.key not in event.signers
        ]
        coming = {
            each.key for each in authority.officers_for(controls, event) if each.name in needs
        }
        others = [each.name for each in unsigned if each.key not in coming]
        if (more := new_officers - (len(unsigned) - len(others))) > 0:
            needs.append(f"{more} more of the new officers ({', '.join(others)})")
    if needs_root and controls is None and event.origin not in map(name_of, event.signers):
        needs.append(f"the root key {event.origin}")
    return needs


def _check_current(controls: ControlSet | None, event: SignedEvent) -> None:
    if controls is None and not isinstance(event, ControlsPublished):
        raise BadInput(f"Pit {event.pit} has no controls here, so it takes nothing that is signed.")
    if controls and event.origin != controls.origin:
        raise BadInput(
            f"That is for the deployment {event.origin}, and pit {event.pit} here is of "
            f"{controls.origin}."
        )
    count = controls.count if controls else 0
    if isinstance(event, SignedApproval) and event.under != count:
        raise BadInput(
            f"That was requested under controls number {event.under}, and pit {event.pit} has had "
            f"{count}. New controls cancel every request, so make it again."
        )


def _check_officer(controls: ControlSet | None, event: SignedEvent, name: str) -> None:
    allowed = [each.name for each in _who_may(authority.officers_for(controls, event), event)]
    if name not in allowed:
        raise BadInput(
            f"{name} is not an officer of pit {event.pit} who may sign a {event.type}. "
            f"Those who may: {', '.join(allowed) or 'nobody'}."
        )


def _useful_keys(controls: ControlSet | None, event: SignedEvent) -> set[str]:
    officers = _who_may(authority.officers_for(controls, event), event)
    if isinstance(event, Approval):
        officers = [
            each for each in officers if each.name in (event.requested_by, event.approved_by)
        ]
    if isinstance(event, ControlsPublished):
        officers += _who_may(event.controls.officers, event)
    roots = {key for key in event.signers if controls is None and name_of(key) == event.origin}
    return {each.key for each in officers} | roots


def _why_useless(controls: ControlSet | None, event: SignedEvent, key: str) -> str:
    officer = next(
        (each for each in authority.officers_for(controls, event) if each.key == key), None
    )
    if officer is None:
        why = f"it is not the key of an officer of pit {event.pit}"
    elif isinstance(event, Approval) and event.type in officer.may:
        why = f"the request names {event.requested_by} and {event.approved_by}"
    else:
        why = f"they may not sign a {event.type}"
    return f"A signature by this key of {name_of(key)} would not count: {why}."


def _who_may(officers: Iterable[Officer], event: SignedEvent) -> list[Officer]:
    return [each for each in officers if event.type in each.may]
