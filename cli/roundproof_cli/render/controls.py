"""How controls change, and the holds that wait."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from roundproof_analysis.controls.holds import HoldView
from roundproof_analysis.controls.review import control_changes, warnings_of
from roundproof_analysis.controls.toml import threshold_text
from roundproof_cli.render.terminal import columns
from roundproof_replay.wording import Words
from roundproof_schemas.display import money
from roundproof_schemas.fields import utc_text
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls


def change_lines(old: Controls | None, new: Controls, rules: Rules | None) -> Iterator[str]:
    """One under the other, since keys are long and must be shown whole."""
    for path, before, after in control_changes(old, new):
        yield path
        for sign, value in ("-", before), ("+", after):
            if value is not None:
                yield f"  {sign} {_text(path, value, rules)}"


def warning_lines(controls: Controls, rules: Rules | None) -> list[str]:
    return [f"Warning: {each}" for each in warnings_of(controls, rules, Words())]


def _text(path: str, value: object, rules: Rules | None) -> str:
    if path.startswith("hold_from.") and isinstance(value, int):
        return threshold_text(path.removeprefix("hold_from."), value, rules)
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return str(value).lower() if isinstance(value, bool) else str(value)


def hold_fields(hold: HoldView, verdict: str) -> dict[str, Any]:
    paid = hold.latest
    return {
        "hold": hold.row.id,
        "status": hold.status,
        "of": "win" if hold.is_of_a_win else "refund",
        "pit": paid.pit,
        "round": paid.round,
        "operator": paid.operator,
        "player": paid.player,
        "currency": paid.currency,
        "amount": hold.amount,
        "began_at": utc_text(hold.began_at),
        "age_seconds": hold.age_seconds,
        "verdict": verdict,
    }


def hold_lines(holds: Iterable[tuple[HoldView, str]]) -> list[str]:
    rows = [["hold", "status", "age", "pit", "round", "player", "of", "amount", "replay"]]
    for hold, verdict in holds:
        paid, of = hold.latest, "win" if hold.is_of_a_win else "refund"
        place = paid.pit, paid.round, f"{paid.operator}/{paid.player}"
        amount = money(hold.amount, paid.currency, hold.decimals)
        rows.append([hold.row.id, hold.status, hold.age(Words()), *place, of, amount, verdict])
    return columns(rows, right=(2, 7))
