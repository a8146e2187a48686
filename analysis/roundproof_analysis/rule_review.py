"""What new rules do to the returns, and what in them needs a second look."""

from collections.abc import Iterator
from fractions import Fraction

from roundproof_analysis.controls.review import warnings_of
from roundproof_analysis.mathematics import odds
from roundproof_analysis.mathematics.review import percent, rule_warnings
from roundproof_analysis.rule_wording import Setting
from roundproof_replay.wording import Words
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls

LARGE_MOVE = Fraction(1, 10)


def return_changes(old: Rules | None, new: Rules, say: Words) -> Iterator[Setting]:
    """The main game's is given only if it is on record, since counting it takes minutes."""
    earlier = _returns(old, say) if old else {}
    for bet, now in _returns(new, say).items():
        if now != earlier.get(bet):
            yield Setting(say("rule_group.returns"), say(f"returns.{bet}"), earlier.get(bet), now)


def change_warnings(
    old: Rules | None,
    new: Rules,
    controls: Controls | None,
    say: Words,
    *,
    as_in_file: bool = False,
) -> Iterator[str]:
    """With `as_in_file`, a pay table's lines have the names that whoever edits it sees."""
    yield from rule_warnings(new, say, as_in_file=as_in_file)
    if old:
        yield from _large_moves(old, new, say)
    if controls:
        known = list(warnings_of(controls, old, say))
        yield from (each for each in warnings_of(controls, new, say) if each not in known)


def _returns(rules: Rules, say: Words) -> dict[str, str]:
    main = odds.main_game_return(rules)
    return {
        "bonus": percent(odds.bonus_return(rules), 2),
        "progressive": percent(odds.progressive_return(rules), 2),
        "main": percent(main, 2) if main else say("returns.unknown"),
    }


def _large_moves(old: Rules, new: Rules, say: Words) -> Iterator[str]:
    for code in (code for code in new.currencies if code in old.currencies):
        before, after = old.currencies[code].multiplier, new.currencies[code].multiplier
        if abs(move := Fraction(after) / Fraction(before) - 1) > LARGE_MOVE:
            rates = {"before": before, "after": after, "base": new.base_currency}
            yield say("rule_warning.large_move", code=code, move=float(move), **rates)
