"""What an approved change would do, and how it was decided."""

from collections import Counter
from collections.abc import Iterable, Iterator

from roundproof_cli.render.holdings import holding_lines
from roundproof_cli.render.terminal import columns
from roundproof_schemas.display import figure, money
from roundproof_services.amendments.amendments import Answer
from roundproof_services.amendments.preview import JackpotChange, Preview, Unit, WalletChange


def preview_lines(previews: Iterable[Preview]) -> Iterator[str]:
    totals: Counter[Unit] = Counter()
    for preview in previews:
        code = preview.answer.code
        would = f"be refused ({code})" if code else "be accepted"
        if preview.answer.verdict == "duplicate":
            would = "be a duplicate, and change nothing"
        warning = f" Warning: {preview.warning}." if preview.warning else ""
        yield f"{_subject(preview.answer)}: {preview.type} would {would}.{warning}"
        for change in preview.wallets:
            totals[change.unit] += change.instruction.amount
        yield from (_single(each) for each in preview.wallets if not each.instruction.revision)
        if revised := [each for each in preview.wallets if each.instruction.revision]:
            yield from _revised(revised)
        yield from holding_lines(preview.holdings)
        for jackpot in preview.jackpots:
            yield from _jackpot(jackpot)
        yield from (f"  {note}" for note in preview.notes)
    if totals:
        sums = ", ".join(money(total, *unit) for unit, total in totals.items())
        yield f"In all, wallets change by {sums}."


def answer_line(answer: Answer) -> str:
    code = f" ({answer.code})" if answer.code else ""
    reason = f" The reason: {answer.reason}." if answer.reason else ""
    return f"{_subject(answer)}: {answer.verdict}{code}, as entry {answer.seq}.{reason}"


def _subject(of: Answer) -> str:
    return f"Round {of.round} of pit {of.pit}" if of.round else f"Pit {of.pit}"


def _revised(changes: list[WalletChange]) -> list[str]:
    is_any_held = any(each.instruction.hold for each in changes)
    rows = [
        ["player", "returned before", "after", *["withheld"] * is_any_held, "wallet changes by"]
    ]
    for player, unit, paid, before, _ in changes:
        amounts = before, paid.returned, *[paid.withheld or 0] * is_any_held, paid.amount
        rows.append([player, *(money(each, *unit) for each in amounts)])
    return columns(rows, right=(1, 2, 3, 4), indent=2)


def _single(change: WalletChange) -> str:
    paid, play = change.instruction, change.play
    if paid.kind == "forfeit":
        return f"  {change.player} is never paid {money(paid.withheld or 0, *change.unit)}."
    line = f"  The wallet of {change.player} changes by {money(paid.amount, *change.unit)}."
    if paid.kind == "release":
        return line
    if play is None or not play.debits or not play.currency:
        return f"{line} WARNING: nobody of that name made a bet in this round."
    staked, returned = (
        money(n or 0, play.currency, play.decimals) for n in (play.staked, play.returned)
    )
    return f"{line} They staked {staked}, and the round has returned {returned}."


def _jackpot(change: JackpotChange) -> list[str]:
    rows = [
        [name, figure(before, *change.unit), figure(after, *change.unit)]
        for name, before, after in change.figures
    ]
    if not rows:
        return ["  The jackpot does not change."]
    return columns([["jackpot", "before", "after"], *rows], right=(1, 2), indent=2)
