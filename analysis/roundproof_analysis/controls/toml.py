"""Writing controls as TOML, with comments for the person who will edit them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import tomlkit

from roundproof_analysis.rule_toml import comment, escaped
from roundproof_schemas.display import money
from roundproof_schemas.rules import Rules, convert, rate_of
from roundproof_schemas.signed.controls import SignedType

EXAMPLE_THRESHOLD = 500_000
_PREFACE = (
    "A Roundproof pit's controls. They hold only verifier keys, as `roundproof keygen` prints "
    "them, and never a private key. `roundproof controls show` checks this file."
)
_ABOUT = {
    "progressive_open": "With false, progressive bets are refused and refunded.",
    "tables": "Where rounds may open. Leave it out to allow any table; [] allows none.",
    "operators": "Who may play. Leave it out to allow any operator; [] allows none.",
    "hold_from": "By currency, the least win or refund that waits for review, in minor units. A "
    "win counts without its stakes. In a currency that is left out, everything is held. Leave out "
    "the heading too, and no amount is held for its size.",
    "table_keys": "By table, 1 to 4 keys of its device. While this heading is here, every close "
    "must be signed by its table or by two officers.",
    "officers": "2 to 100 people, each known by their key's name. Name three or more: a pit left "
    "with fewer than two who can sign controls can never change them.",
}
_IF_ABSENT = {
    "tables": 'tables = ["T1", "T2"]',
    "operators": 'operators = ["acme"]',
    "hold_from": "[hold_from]\n# USD = 500000",
    "table_keys": '[table_keys]\n# T1 = ["table-1+ID+KEY"]',
}


def first_draft(officers: Sequence[str], table_keys: Mapping[str, list[str]]) -> dict[str, Any]:
    """With no officers' keys, it has places for three."""
    rules = Rules.default()
    keys = officers or [f"PASTE THE KEY OF OFFICER {number}" for number in (1, 2, 3)]
    return {
        "officers": [{"key": key, "may": get_args(SignedType)} for key in keys],
        "tables": list(table_keys) or None,
        "table_keys": dict(table_keys) or None,
        "hold_from": {
            code: convert(EXAMPLE_THRESHOLD, rate_of(rules, code)) for code in rules.currencies
        },
        "progressive_open": True,
    }


def controls_as_toml(fields: Mapping[str, Any], rules: Rules | None) -> str:
    """With `rules`, each threshold is also shown as money."""
    parts = [
        comment(about) + "".join(_lines(name, fields.get(name), rules))
        for name, about in _ABOUT.items()
    ]
    return escaped("\n".join([comment(_PREFACE), *parts]))


def threshold_text(code: str, amount: int, rules: Rules | None) -> str:
    currency = rules.currencies.get(code) if rules else None
    return money(amount, code, currency.decimals if currency else None)


def _lines(name: str, value: Any, rules: Rules | None) -> Iterator[str]:
    if value is None:
        yield f"# {_IF_ABSENT[name]}\n"
    elif name == "officers":
        yield "\n".join(map(_officer, value))
    elif isinstance(value, dict):
        yield f"[{name}]\n"
        for key, item in value.items():
            note = f"  # {threshold_text(key, item, rules)}" if name == "hold_from" else ""
            yield f"{tomlkit.dumps({key: item}).rstrip()}{note}\n"
    else:
        yield tomlkit.dumps({name: value})


def _officer(officer: Mapping[str, Any]) -> str:
    may = tomlkit.item(list(officer["may"])).multiline(len(officer["may"]) > 3)
    return f"[[officers]]\n{tomlkit.dumps({'key': officer['key'], 'may': may})}"
