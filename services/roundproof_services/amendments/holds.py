"""Trying out the release or the forfeit of holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from roundproof_analysis.controls.holds import HoldView, find_hold
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.amendments import Amendments, Route, Trial, amendments_at

Action = Literal["release", "forfeit"]


@contextmanager
def trying_on_holds(
    route: Route,
    pit: str | None,
    ids: list[str],
    action: Action,
    approval: dict[str, Any],
    case: str | None,
) -> Iterator[tuple[Amendments, list[Trial], list[HoldView]]]:
    """The trials, and the holds that have already ended in this way."""
    with amendments_at(route, pit) as amendments:
        holds = [_found(amendments.store, pit, each) for each in dict.fromkeys(ids)]
        done = [each for each in holds if _has_ended(each, action)]
        tried = [
            amendments.try_out(
                f"{case or f'{action}-{each.row.latest}'}/{each.row.id}",
                _fields(each, action) | approval,
            )
            for each in holds
            if each.status == "waiting"
        ]
        yield amendments, tried, done


def _found(store: Store, pit: str | None, hold_id: str) -> HoldView:
    for each in (each for each in store.pits() if pit in (None, each)):
        if hold := find_hold(PitReader(store, each), hold_id.strip().lower()):
            return hold
    raise BadInput(f"There is no hold {hold_id}. `roundproof holds list` gives their ids.")


def _has_ended(hold: HoldView, action: Action) -> bool:
    if hold.status == "empty":
        raise BadInput(f"Hold {hold.row.id} withholds nothing since its round was amended.")
    if hold.status not in ("waiting", "released" if action == "release" else "forfeited"):
        raise BadInput(
            f"Hold {hold.row.id} was {hold.status} as entry {hold.row.resolved}, which is final. "
            "Only `roundproof adjust` can change what the player has."
        )
    return hold.status != "waiting"


def _fields(hold: HoldView, action: Action) -> dict[str, Any]:
    paid = hold.latest
    fields: dict[str, Any] = {"type": "hold_resolved", "pit": paid.pit, "round": paid.round}
    fields |= {"operator": paid.operator, "player": paid.player}
    return fields | {"hold": hold.row.id, "action": action, "amount": hold.amount}
