"""What is wrong with a round, by player and field, and in money."""

import re
from collections.abc import Iterator
from contextlib import suppress

from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.recorded import RecordedEvent, RecordedRound
from roundproof_replay.findings import Finding
from roundproof_replay.rounds.record import rules_named
from roundproof_replay.rounds.salvage import Salvage
from roundproof_replay.story.amounts import effect_of
from roundproof_replay.story.events import what_happened
from roundproof_replay.story.findings import field_in_words
from roundproof_replay.story.revisions import name_of
from roundproof_replay.wording import Words, phrases
from roundproof_schemas.display import figure
from roundproof_schemas.entries import EventEntry, InstructionEntry, LinkedEntry
from roundproof_schemas.errors import Tampered

CHANGED_SHOWN = 5
_MONEY = {"amount", "staked", "returned", "withheld", "stake", "from_meter"}
_BASE_MONEY = {"share", "seed", "ceiling"}
_FIGURE = re.compile(r"-?\d{1,200}\.\d{4}", re.ASCII)
_PHRASES = {"outcome": "outcome", "code": "code", "verdict": "difference"}


def differences_in(salvage: Salvage, say: Words) -> list[str]:
    return list(_Differences(salvage, say))


class _Differences:
    def __init__(self, salvage: Salvage, say: Words) -> None:
        self._salvage, self._say, record = salvage, say, salvage.record
        self._entries = {entry.seq: entry for entry in record.entries}
        self._rule_set: RuleSet | None = None
        with suppress(Tampered, ValueError):  # A currency's decimals never change, so any will do.
            self._rule_set = record.rule_sets(max(rules_named(record.entries)))

    def __iter__(self) -> Iterator[str]:
        salvage, say = self._salvage, self._say
        for seq in sorted(salvage.changed)[:CHANGED_SHOWN]:
            if what := self._content(self._entries[seq]):
                yield say("difference.changed", round=salvage.record.round, seq=seq, what=what)
        found = [each for each in salvage.findings if each.field and each.seq in self._entries]
        if salvage.changed and found and found[0].seq not in salvage.changed:
            yield say("difference.from_changed")
        yield from dict.fromkeys(map(self._difference, found))

    def _content(self, entry: LinkedEntry) -> str | None:
        say, record = self._say, self._salvage.record
        if isinstance(entry, InstructionEntry):
            paid = entry.instruction
            return say(
                "difference.instruction",
                kind=say(f"instruction_kind.{paid.kind}"),
                player=name_of((paid.operator, paid.player)),
                effect=effect_of(paid.amount, self._money(abs(paid.amount), paid.currency), say),
            )
        if isinstance(entry, EventEntry):
            with suppress(Tampered, KeyError):  # It may be no event now, or none of a round.
                state, recorded = (
                    RecordedRound(record.pit, record.round, record.rule_sets),
                    RecordedEvent(entry),
                )
                state.start_at(recorded)
                return what_happened(state, recorded.event, say, is_accepted=False)
        return None

    def _difference(self, finding: Finding) -> str:
        entry, path, say = self._entries[finding.seq or 0], finding.field or "", self._say
        name = field_in_words(path, say) or say("difference.other_field", path=path)
        if isinstance(entry, InstructionEntry) and (line := re.search(r"lines\[(\d+)\]\.", path)):
            bet = say(f"bet.{entry.instruction.lines[int(line[1])].bet}")
            name = say("difference.of_bet", field=name, bet=bet)
        recorded, recomputed = finding.recorded, finding.recomputed
        shown = [self._value(entry, path, each) for each in (recorded, recomputed)]
        if None in shown:
            values = say("difference.other_values", field=name)
        else:
            values = say("finding.values", field=name, recorded=shown[0], recomputed=shown[1])
        if type(recorded) is type(recomputed) is int and path.rpartition(".")[2] in _MONEY:
            gap = self._value(entry, path, abs(recorded - recomputed))
            values += " " + say(
                f"difference.{'more' if recorded > recomputed else 'less'}", amount=gap
            )
        place = {"round": self._salvage.record.round, "seq": entry.seq, "values": values}
        if owner := self._salvage.owners[entry.seq]:
            return say("difference.of_player", player=name_of(owner), **place)
        return say("difference.of_table", **place)

    def _value(self, entry: LinkedEntry, path: str, value: object) -> str | None:
        """None for one that only a program could read."""
        name, rules = path.rpartition(".")[2], self._rule_set and self._rule_set.rules
        if value is None or value == "(absent)":
            return self._say("difference.nothing")
        if type(value) is int:
            if isinstance(entry, InstructionEntry) and name in _MONEY:
                return self._money(value, entry.instruction.currency)
            is_money = name in _BASE_MONEY
            return self._money(value, rules.base_currency) if rules and is_money else f"{value:,}"
        if not isinstance(value, str):
            return None
        if rules and not isinstance(entry, InstructionEntry) and _FIGURE.fullmatch(value):
            base = rules.base_currency
            return figure(value, base, rules.currencies[base].decimals)
        if name in _PHRASES:
            return phrases(self._say.language).get(f"{_PHRASES[name]}.{value}")
        return value if name in ("debit", "currency", "player", "operator") else None

    def _money(self, amount: int, currency: str) -> str:
        known = self._rule_set and self._rule_set.rules.currencies.get(currency)
        return self._say.money(amount, currency, known.decimals if known else None)
