"""Writing a rule set as TOML, with comments for the person who will edit it."""

import re
from collections.abc import Mapping
from textwrap import wrap

import tomlkit
from tomlkit.items import Item, Table

from roundproof_schemas.display import money
from roundproof_schemas.rules import Rules

_ABOUT_TABLES = {
    "currencies": "decimals: the digits of the minor unit. multiplier: units of this currency per "
    "unit of the base currency, in quotes; it converts limits, the progressive stake and prizes.",
    "limits": "The flop bet is twice the ante; the turn and river bets equal it.",
    "table_limits": "Replaces all four limits at a named table, under a heading such as "
    "[table_limits.high-1].",
    "bonus.pays": 'Odds "to 1", from 1 to 5000. aa_and_dealer_aa falls back to aa if left out.',
    "progressive": "A player gets the largest of P1, P2 and P3, never their sum. Each table pays "
    "its highest line that the hand reaches or beats.",
    "progressive.p1_bp": "P1: a share of the meter in basis points (10000 is all of it), for a "
    "hand of a higher kind than the board alone.",
    "progressive.p2": "P2: a fixed amount for the player's best five of seven.",
    "progressive.p3": "P3: a fixed amount for the board alone, even after a fold.",
}
_ABOUT_SETTINGS = {
    "seats": "1 to 9",
    "shared_seats": "whether many players may play one seat",
    "base_currency": "of every amount here, and of the jackpot; a pit can never change it",
    "ante_pays_from": 'a weaker winning hand pushes the ante; Atlantic City uses "flush"',
    "tie": '"push" or "player_wins"',
    "no_funds_at_river": '"check" or "fold"',
    "bonus.survives_fold": "whether the Bonus is paid to a player who folds",
    "progressive.stake": "the one allowed stake",
    "progressive.stake_returned": "whether a winner gets it back on top of the prize",
    "progressive.seed": "the meter's floor, and its value after a reset",
    "progressive.ceiling": "the meter's cap; what is over it goes to the reserve",
    "progressive.meter_bp": "basis points of each stake that go to the meter (100 is 1%)",
    "progressive.reserve_bp": "and to the reserve, which pays for the next seed",
}
_EXAMPLE = "EXAMPLE figures: replace them with your own."
_EXAMPLES = ("currencies", "progressive.p1_bp", "progressive.p2", "progressive.p3")
_AMOUNTS = re.compile(r"(table_)?limits\.|progressive\.(stake$|seed$|ceiling$|p[23]\.)")


def rules_as_toml(rules: Rules, *, mark_examples: bool = False) -> str:
    preface = (
        f"A Roundproof rule set. Amounts are whole numbers of the base currency's minor unit: "
        f"1050 is {in_base_currency(rules, 1050)}. After a change, run `roundproof rules check` "
        "on this file."
    )
    document = tomlkit.document()
    _fill(document, rules, "", rules.model_dump(), mark_examples)
    return f"{comment(preface)}\n{escaped(document.as_string())}"


def setting_text(rules: Rules, path: str, value: object) -> str:
    """A setting's value as in the file, and an amount as money too."""
    meaning = as_money(rules, path, value)
    return escaped(_item(value).as_string()) + (f" ({meaning})" if meaning else "")


def in_base_currency(rules: Rules, amount: int) -> str:
    return money(amount, rules.base_currency, rules.currencies[rules.base_currency].decimals)


def _fill(
    into: tomlkit.TOMLDocument | Table,
    rules: Rules,
    path: str,
    fields: Mapping[str, object],
    examples: bool,
) -> None:
    tables = {}
    for name, value in fields.items():
        within = f"{path}.{name}".removeprefix(".")
        notes = ": ".join(
            filter(None, (as_money(rules, within, value), _ABOUT_SETTINGS.get(within)))
        )
        if isinstance(value, dict) and path != "currencies":
            tables[name] = within, value
        elif value is None:
            into.add(tomlkit.comment(f"{name} = ...  # {notes}"))
        else:
            item = _item(value)
            if notes:
                item.comment(notes).trivia.comment_ws = "  "
            into.add(name, item)
    for name, (within, inner) in tables.items():  # TOML wants them after the plain settings.
        table = tomlkit.table(is_super_table=False)
        _fill(table, rules, within, inner, examples)
        into.add(name, table)
        example = _EXAMPLE if examples and within in _EXAMPLES else ""
        # What stands before a heading is its indent, to tomlkit.
        table.trivia.indent = f"\n{comment(example)}{comment(_ABOUT_TABLES.get(within, ''))}"


def as_money(rules: Rules, path: str, value: object) -> str | None:
    if isinstance(value, int) and _AMOUNTS.match(path):
        return in_base_currency(rules, value)
    return None


def _item(value: object) -> Item:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    # An inline table that tomlkit builds itself has no spaces inside its braces.
    return tomlkit.value(f"{{ {', '.join(tomlkit.dumps(value).splitlines())} }}")


def escaped(toml: str) -> str:
    """tomlkit leaves invisible characters in strings as they are, such as one that turns text."""
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08X}" for c in toml)


def comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in wrap(text, 98))
