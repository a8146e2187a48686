"""What a person can ask of the instructions that are set aside."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from roundproof_client.connection.cluster import Cluster
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.delivery import requests
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.progress import Order
from roundproof_services.delivery.requests import bookmark_of, comes_true
from roundproof_services.delivery.resending import read_instructions
from roundproof_services.delivery.set_aside import SetAside, Waiting
from roundproof_services.delivery.write_offs import WriteOff, fault_in, store_write_offs


class Resent(NamedTuple):
    accepted: int
    left: list[Waiting]
    is_finished: bool


def resend(cluster: Cluster, operator: str, player: str | None, id: str | None) -> Resent | None:
    """With neither a player nor an id, everyone's. None if no deliverer has taken it up yet."""
    with closing(Bookmarks(cluster)) as bookmarks:
        before = _set_aside_of(bookmarks, operator)
        if id is not None:
            player = _player_of_first(before, operator, id)
        players = set(before.queues) if player is None else {player} & before.queues.keys()
        if not players:
            whose = operator if player is None else f"the player {player!r} of {operator}"
            raise BadInput(f"Nothing is set aside for {whose}; see `status`.")
        if not _submit(bookmarks, operator, Order("resend", player=player)):
            return None
        comes_true(lambda: players.isdisjoint(_set_aside_of(bookmarks, operator).resending))
        after = _set_aside_of(bookmarks, operator)
    return Resent(
        accepted=sum(each.payment.player in players and each not in after for each in before),
        left=[each for each in after if each.payment.player in players],
        is_finished=players.isdisjoint(after.resending),
    )


def pass_over(cluster: Cluster, operator: str, id: str | None) -> bool:
    """A false record, whether it was set aside or parked the operator."""
    with closing(Bookmarks(cluster)) as bookmarks:
        for each in _set_aside_of(bookmarks, operator):
            if each.payment.id == id:
                return _submit(bookmarks, operator, Order("pass_over", place=each.place))
    return requests.pass_over(cluster, operator, id)


def draft_write_offs(
    cluster: Cluster, operator: str, ids: Sequence[str], **approval: str
) -> list[WriteOff]:
    with closing(Bookmarks(cluster)) as bookmarks:
        chosen = _at_rest(bookmarks, operator, ids)
    values, now = read_instructions(cluster, chosen), datetime.now(UTC)
    try:
        return [
            WriteOff(
                operator=operator,
                id=each.payment.id,
                at=now,
                answer=each.answer,
                instruction=values[each.place].decode(),
                **approval,
            )
            for each in chosen
        ]
    except ValidationError as error:
        raise BadInput(f"Nothing was written off: {fault_in(error)}.") from None


def write_off(cluster: Cluster, operator: str, drafts: Sequence[WriteOff]) -> bool:
    """Says whether a deliverer has taken them up yet. One that starts later does so by itself."""
    with closing(Bookmarks(cluster)) as bookmarks:
        _at_rest(bookmarks, operator, [each.id for each in drafts])  # A person may have paused.
        store_write_offs(cluster, drafts)
        return _submit(bookmarks, operator, Order("write_off"))


def carry_over(cluster: Cluster, write_offs: Sequence[WriteOff]) -> int:
    """Gives the number that were new. Deliverers are told, so none goes on without them."""
    new = store_write_offs(cluster, write_offs)
    with closing(Bookmarks(cluster)) as bookmarks:
        started = bookmarks.operators()
        for operator in {each.operator for each in write_offs}:
            if operator in started:
                _submit(bookmarks, operator, Order("write_off"))
            else:
                bookmarks.write_order(operator, Order("write_off"))
    return len(new)


def _set_aside_of(bookmarks: Bookmarks, operator: str) -> SetAside:
    bookmark_of(bookmarks, operator)
    set_aside = bookmarks.read_set_aside(operator)
    if set_aside is None:
        raise Unfinished(
            f"The list of what is set aside for {operator} is lost; restart `deliver`."
        )
    return set_aside


def _find(set_aside: SetAside, operator: str, id: str) -> Waiting:
    for each in set_aside:
        if each.payment.id == id:
            return each
    raise BadInput(
        f"No instruction with the id {id!r} is set aside for {operator}; see `status`. "
        "For a false record that parked it, use `redeliver --pass-over --id`."
    )


def _player_of_first(set_aside: SetAside, operator: str, id: str) -> str:
    player = _find(set_aside, operator, id).payment.player
    if (first := set_aside.first_of(player).payment).id != id:
        raise BadInput(f"{id!r} waits behind {first}. Send that again, or write it off.")
    return player


def _at_rest(bookmarks: Bookmarks, operator: str, ids: Sequence[str]) -> list[Waiting]:
    """One that is on its way may yet be paid, and its write-off would then be untrue."""
    _check_no_order_waits(bookmarks, operator)
    request, bookmark = bookmarks.read_request(operator), bookmarks.read(operator)
    if request and request.id != bookmark.last_request and (request.pit or bookmark.parked):
        raise _still_waits(operator)
    set_aside = _set_aside_of(bookmarks, operator)
    chosen = [_find(set_aside, operator, id) for id in dict.fromkeys(ids)]
    for each in chosen:
        player = each.payment.player
        partition, offset = set_aside.first_of(player).place
        is_read_again = not bookmark.parked and bookmark.offsets[partition] <= offset
        if player in set_aside.resending or is_read_again:
            raise Unfinished(f"The {each.payment} is being sent again; wait for the answer.")
    return chosen


def _check_no_order_waits(bookmarks: Bookmarks, operator: str) -> None:
    """Every order has the write-offs read again, so one that asks only that may be replaced."""
    order = bookmarks.read_order(operator)
    if order and order.action != "write_off" and order.id != bookmarks.read(operator).last_order:
        raise _still_waits(operator)


def _still_waits(operator: str) -> Unfinished:
    return Unfinished(f"An earlier request for {operator} still waits; is `deliver` running?")


def _submit(bookmarks: Bookmarks, operator: str, order: Order) -> bool:
    _check_no_order_waits(bookmarks, operator)
    bookmarks.write_order(operator, order)
    return comes_true(lambda: bookmarks.read(operator).last_order == order.id)
