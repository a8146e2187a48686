"""What is set aside, written off, or addressed to nobody."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from roundproof_cli.render.terminal import columns
from roundproof_services.delivery.orders import Resent
from roundproof_services.delivery.write_offs import WriteOff

SHOWN_OF_A_PLAYER = 20
ANSWERS_SHOWN = 10


def set_aside_lines(operator: str, waiting: list[dict[str, Any]] | None) -> list[str]:
    if waiting is None:
        return ["", f"The list of what is set aside for {operator} is lost; restart `deliver`."]
    if not waiting:
        return []
    rows = [["player", "pit", "round", "seq", "kind", "minor units", "id", "answer"]]
    for player, theirs in groupby(waiting, itemgetter("player")):
        queue = list(theirs)
        rows += map(_row, queue[:SHOWN_OF_A_PLAYER])
        if (more := len(queue) - SHOWN_OF_A_PLAYER) > 0:
            rows.append([player, *[""] * 5, f"and {more:,} more, which --json lists", ""])
    return [
        "",
        f"Set aside for {operator}: {len(waiting):,}. Send them with `redeliver --player`, or use "
        "`write-offs add`.",
        *columns(rows, right=(3, 5), indent=2),
    ]


def unaddressed_lines(unaddressed: list[dict[str, Any]]) -> list[str]:
    if not unaddressed:
        return []
    rows = [["operator", "latest", ""]]
    for each in unaddressed:
        latest = ", ".join(f"seq {last['seq']} of pit {last['pit']}" for last in each["latest"])
        hint = f"Is it a misspelling of {each['similar_to']!r}?" if each["similar_to"] else ""
        rows.append([repr(each["operator"]), latest, hint])
    heading = "These operators' instructions are not paid: no running `deliver` has their address."
    return ["", heading, *columns(rows, indent=2)]


def resent_lines(resent: Resent) -> list[str]:
    lines = [f"Accepted: {resent.accepted:,}. Still set aside: {len(resent.left):,}."]
    if not resent.is_finished:
        return [*lines, "`deliver` is still sending them; see `status`."]
    rejected = [each for each in resent.left if each.answer][:ANSWERS_SHOWN]
    return lines + [f"  {each.payment}: {each.answer}" for each in rejected]


def write_off_lines(write_offs: Sequence[WriteOff]) -> list[str]:
    lines = []
    for each in write_offs:
        payment = each.payment
        facts = [
            ["amount", f"{payment.amount:,} minor units of {payment.currency}"],
            ["for", f"the {payment.kind} of round {payment.round}"],
            ["answer", each.answer or "It was never sent."],
            ["reason", each.reason],
            ["requested by", each.requested_by],
            ["approved by", each.approved_by],
            ["at", each.at.isoformat(" ", "seconds")],
        ]
        lines += [f"{each.operator}'s {payment}", *columns(facts, indent=2)]
    return lines


def order_stored(operator: str) -> str:
    return f"The request is stored, and `deliver` will carry it out when it runs for {operator}."


def _row(one: dict[str, Any]) -> list[Any]:
    names = [one[name] for name in ("player", "pit", "round", "seq", "kind")]
    answer = "is being sent again" if one["is_resending"] else one["answer"] or "waits its turn"
    return [*names, f"{one['amount']:,} {one['currency']}", one["id"], answer]
