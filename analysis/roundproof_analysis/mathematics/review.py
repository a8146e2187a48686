"""A rule set's figures in one place, and what a game manager should be warned of."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple, get_args

from roundproof_analysis.mathematics import odds
from roundproof_analysis.mathematics.exposure import Exposure, exposures
from roundproof_analysis.mathematics.figures import MAIN_GAMES, MainGame
from roundproof_analysis.rule_wording import rule_name, rule_value
from roundproof_replay.wording import Words
from roundproof_schemas.rules import HANDS, BonusLine, Rules


class Review(NamedTuple):
    rules: Rules
    bonus_odds: dict[BonusLine, Fraction]
    bonus_return: Fraction
    progressive_odds: dict[str, Fraction]
    return_at_seed: Fraction
    return_in_the_long_run: Fraction
    break_even_meter: int | None
    exposures: dict[str, Exposure]
    main_game: MainGame | None

    @property
    def top_prize(self) -> str | None:
        """The highest line that can be won, of the first table that has one."""
        return next(iter(self.progressive_odds), None)

    @property
    def warnings(self) -> list[str]:
        return list(rule_warnings(self.rules, Words(), self.main_game, as_in_file=True))


def review_of(rules: Rules, main_game: MainGame | None = None) -> Review:
    """With no `main_game`, it has the one on record for these rules, if any."""
    return Review(
        rules,
        odds.bonus_odds(rules),
        odds.bonus_return(rules),
        odds.progressive_odds(rules),
        odds.progressive_return_at(rules, rules.progressive.seed),
        odds.progressive_return(rules),
        odds.break_even_meter(rules),
        exposures(rules),
        main_game or MAIN_GAMES.get((rules.ante_pays_from, rules.tie)),
    )


def percent(fraction: Fraction, decimals: int = 4) -> str:
    return f"{float(round(fraction * 100, decimals)):,.{decimals}f}%"


def rule_warnings(
    rules: Rules, say: Words, main_game: MainGame | None = None, *, as_in_file: bool
) -> Iterator[str]:
    returns = {
        "bonus": odds.bonus_return(rules),
        "at_seed": odds.progressive_return_at(rules, rules.progressive.seed),
        "long_run": odds.progressive_return(rules),
        "main": main_game.returned if main_game else odds.main_game_return(rules),
    }
    for bet, returned in returns.items():
        if returned and returned > 1:
            what = say(f"rule_warning.{bet}")
            yield say("rule_warning.generous", bet=what, returned=percent(returned))
    for table, better, weaker in _out_of_order(rules):
        if as_in_file:
            phrase, name = "rule_warning.out_of_order_in_file", table
            lines = [f"{line} ({pays})" for line, pays in (better, weaker)]
        else:
            phrase, name = "rule_warning.out_of_order", rule_name(f"{table}.{better[0]}", say)[0]
            lines = [_line(rules, f"{table}.{line}", pays, say) for line, pays in (better, weaker)]
        yield say(phrase, table=name, better=lines[0], weaker=lines[1])


def _line(rules: Rules, path: str, pays: int, say: Words) -> str:
    return f"{rule_name(path, say)[1]} ({rule_value(rules, path, pays, say)})"


def _out_of_order(rules: Rules) -> Iterator[tuple[str, tuple[str, int], tuple[str, int]]]:
    """A table, a line of it, and a weaker one that pays more. P1 must rise, so needs no look."""
    # A Bonus line that is left out pays nothing, except the top one, which falls back.
    bonus = dict.fromkeys(get_args(BonusLine)[1:], 0) | rules.bonus.pays
    tables: list[tuple[str, Mapping[Any, int], Sequence[str]]] = [
        ("bonus.pays", bonus, get_args(BonusLine)[::-1]),
        ("progressive.p2", rules.progressive.p2, HANDS),
        ("progressive.p3", rules.progressive.p3, HANDS),
    ]
    for name, pays, weakest_first in tables:
        pairs = combinations((line for line in weakest_first if line in pays), 2)
        beaten = {better: weaker for weaker, better in pairs if pays[better] < pays[weaker]}
        for better, weaker in beaten.items():
            yield name, (better, pays[better]), (weaker, pays[weaker])
