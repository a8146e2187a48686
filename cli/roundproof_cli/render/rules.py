"""What `rules check` and `rules diff` print."""

import sys
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from roundproof_analysis.mathematics.exposure import most_players
from roundproof_analysis.mathematics.review import Review, percent
from roundproof_analysis.rule_diffs import rule_changes
from roundproof_analysis.rule_review import change_warnings, return_changes
from roundproof_analysis.rule_toml import in_base_currency, setting_text
from roundproof_cli.render.terminal import columns
from roundproof_replay.wording import Words
from roundproof_schemas.display import money
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls

BAR_WIDTH = 30


def review_lines(review: Review, hands_a_day: int) -> Iterator[str]:
    for section in (
        _bonus(review),
        _progressive(review, hands_a_day),
        _main(review),
        _cost(review),
    ):
        yield ""
        yield from section
    if review.warnings:
        yield ""
        yield from (f"Warning: {warning}" for warning in review.warnings)


def review_fields(review: Review, hands_a_day: int) -> dict[str, Any]:
    """Chances are fractions such as "3/221", and returns are percentages."""
    game, top = review.main_game, review.top_prize
    between = 1 / review.progressive_odds[top] if top else None
    return {
        "bonus": {"odds": review.bonus_odds, "return": _number(review.bonus_return)},
        "progressive": {
            "odds": review.progressive_odds,
            "return_at_seed": _number(review.return_at_seed),
            "return_in_the_long_run": _number(review.return_in_the_long_run),
            "top_prize": top,
            "hands_between_top_prizes": between and float(between),
            "days_between_top_prizes": between and float(between / hands_a_day),
            "break_even_meter": review.break_even_meter,
        },
        "main_game": game
        and {
            "house_edge": _number(game.house_edge),
            "antes_staked": float(game.staked),
            "return": _number(game.returned),
            "folds": game.folds,
        },
        "most_one_round_costs": {
            code: cost._asdict() | {"total": cost.total} for code, cost in review.exposures.items()
        },
        "warnings": review.warnings,
    }


def difference_lines(old: Rules | None, new: Rules, controls: Controls | None = None) -> list[str]:
    """The settings that change, the returns that change with them, and any warnings."""

    def text(rules: Rules | None, path: str, value: object) -> str:
        return "-" if rules is None or value is None else setting_text(rules, path, value)

    rows = [
        [path, text(old, path, before), text(new, path, after)]
        for path, before, after in rule_changes(old, new)
    ]
    rows += [
        [f"({each.name[0].lower()}{each.name[1:]})", each.before or "-", each.after or "-"]
        for each in return_changes(old, new, Words())
    ]
    warnings = change_warnings(old, new, controls, Words(), as_in_file=True)
    table = columns([["setting", "before", "after"], *rows])
    return [*table, *(f"Warning: {each}" for each in warnings)]


def show_bar(done: int, total: int) -> None:
    """In place on a terminal; in a log, a line for each tenth."""
    bar = f"[{'#' * (BAR_WIDTH * done // total):{BAR_WIDTH}}] {done} of {total} starting hands"
    if sys.stderr.isatty():
        print(bar, end="\r" if done < total else "\n", file=sys.stderr, flush=True)
    elif 10 * done // total > 10 * (done - 1) // total:
        print(bar, file=sys.stderr, flush=True)


def _bonus(review: Review) -> Iterator[str]:
    yield f"The Bonus returns {percent(review.bonus_return)}, if no paying hand is folded."
    pays = review.rules.bonus.pays
    yield from _odds(
        [(line, f"{pays[line]} to 1", chance) for line, chance in review.bonus_odds.items()]
    )


def _progressive(review: Review, hands_a_day: int) -> Iterator[str]:
    yield (
        f"The progressive returns {percent(review.return_at_seed)} at the seed and "
        f"{percent(review.return_in_the_long_run, 2)} in the long run, to a player who never folds."
    )
    chances = review.progressive_odds
    yield from _odds([(prize, _prize(review, prize), chance) for prize, chance in chances.items()])
    if top := review.top_prize:
        hands = float(1 / chances[top])
        yield (
            f"  The top prize, {top}, comes once in {hands:,.0f} hands: every "
            f"{hands / hands_a_day:,.1f} days at {hands_a_day:,} hands a day with this bet."
        )
    yield f"  {_break_even(review)}"


def _prize(review: Review, prize: str) -> str:
    table, hand = prize.split(":")
    tables = review.rules.progressive.model_dump()
    if table == "p1":
        return f"{percent(Fraction(tables['p1_bp'][hand], 10_000), 2)} of the meter"
    return in_base_currency(review.rules, tables[table][hand])


def _break_even(review: Review) -> str:
    meter, tables = review.break_even_meter, review.rules.progressive
    if meter is None:
        return "It breaks even at no meter."
    if meter == 0:
        return "The fixed prizes alone return the stake, at any meter."
    beyond = ", which is over the ceiling" if meter > (tables.ceiling or meter) else ""
    return f"It breaks even at a meter of {in_base_currency(review.rules, meter)}{beyond}."


def _main(review: Review) -> Iterator[str]:
    if (game := review.main_game) is None:
        yield "The main game's house edge is not on record for these rules: add --main-game."
        return
    yield f"The main game's house edge is {percent(game.house_edge)} of the ante, under best play."
    yield (
        f"  That stakes {float(game.staked):.4f} antes a round, "
        f"and returns {percent(game.returned)} of them."
    )
    yield f"  It folds {', '.join(game.folds) or 'nothing'}."


def _cost(review: Review) -> Iterator[str]:
    rules = review.rules
    yield (
        f"One round costs the house at most this, net of stakes, with {most_players(rules):,} "
        "playing at the limits:"
    )
    rows = [
        [money(part, code, rules.currencies[code].decimals) for part in (*cost, cost.total)]
        for code, cost in review.exposures.items()
    ]
    heading = ["main game", "Bonus", "P2 and P3", "in all"]
    yield from columns([heading, *rows], right=range(4), indent=2)
    if rules.progressive.p1_bp:
        ceiling = rules.progressive.ceiling
        cap = f"at most {in_base_currency(rules, ceiling)}" if ceiling else "which has no ceiling"
        yield f"  P1 comes on top, from the meter, {cap}."


def _odds(lines: list[tuple[str, str, Fraction]]) -> list[str]:
    rows = [
        [name, pays, percent(chance, 6), f"{float(1 / chance):,.1f}"]
        for name, pays, chance in lines
    ]
    return columns([["line", "pays", "chance", "once in"], *rows], right=(1, 2, 3), indent=2)


def _number(fraction: Fraction) -> float:
    return float(round(fraction * 100, 6))
