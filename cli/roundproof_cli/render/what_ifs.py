"""What other rules would have paid, beside what was paid."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from roundproof_analysis.what_if import totals
from roundproof_cli.render.terminal import columns
from roundproof_replay.rounds.what_if import WouldPay
from roundproof_replay.wording import Words
from roundproof_schemas.display import money


def as_json(rows: list[WouldPay] | None) -> dict[str, Any]:
    if rows is None:
        return {}
    players = [asdict(row) | {"difference": row.difference} for row in rows]
    return {"what_if": {"players": players, "totals": totals(rows)}}


def side_by_side(rows: list[WouldPay], say: Words) -> list[list[str]]:
    real = "returned" if any(row.withheld for row in rows) else "paid"
    table = [[say(f"page.{word}") for word in ("player", "bet", real, "would_pay", "difference")]]
    for row in rows:
        name = f"{row.operator}/{row.player}"
        if row.would_pay is not None:
            table += (
                [name, say(f"bet.{bet}"), *_amounts(row, *pair)] for bet, pair in row.bets.items()
            )
        table.append([name, say("page.total"), *_total(row, say)])
        if row.withheld:
            table.append([name, say("page.of_which_withheld"), _withheld(row), "", ""])
    return table


def of_audit(rows: list[WouldPay]) -> Iterator[str]:
    say = Words()
    yield say("page.what_if")
    if not rows:
        yield "Nobody would have been paid differently."
        return
    heading = ["pit", "round", "operator", "player", "paid", "what-if", "difference"]
    lines = [[row.pit, row.round, row.operator, row.player, *_total(row, say)] for row in rows]
    if has_holds := any(row.withheld for row in rows):
        heading[4:] = "returned", "what-if", "difference", "withheld"
        lines = [[*line, _withheld(row)] for line, row in zip(lines, rows, strict=True)]
    yield from columns([heading, *lines], right=(4, 5, 6, 7))
    yield ""
    for total in totals(rows):
        unit = total["currency"], total["decimals"]
        under, over = money(total["underpaid"], *unit), money(total["overpaid"], *unit)
        yield f"Underpaid by {under}, and overpaid by {over}."
    if has_holds:
        yield "These totals count withheld money as returned, though no wallet has received it."


def _withheld(row: WouldPay) -> str:
    return money(row.withheld, row.currency, row.decimals) if row.withheld else ""


def _total(row: WouldPay, say: Words) -> list[str]:
    if row.would_pay is None:
        return [money(row.paid, row.currency, row.decimals), say("page.unknown"), ""]
    return _amounts(row, row.paid, row.would_pay)


def _amounts(row: WouldPay, paid: int, would_pay: int) -> list[str]:
    unit = row.currency, row.decimals
    difference = money(would_pay - paid, *unit) if would_pay != paid else ""
    return [money(paid, *unit), money(would_pay, *unit), difference]
