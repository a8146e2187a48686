"""A pit's rules and controls under a limit, which hides reasons and the list of operators."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from roundproof_analysis.controls.review import control_changes, warnings_of
from roundproof_analysis.controls.wording import controls_in_words
from roundproof_analysis.rule_review import change_warnings, return_changes
from roundproof_analysis.rule_wording import Setting, rules_in_words
from roundproof_engine.controls.control_set import ControlSet
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, event_in
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search.queries import seqs_before
from roundproof_replay.signers import in_words, signers_of
from roundproof_replay.wording import Words
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.events import APPROVED_TYPES
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls
from roundproof_services.console.visible.limit import Limit


class Publication(NamedTuple):
    """Of rules or of controls. `settings` are those that it changed."""

    seq: int
    at: datetime
    approval: str | None
    is_first: bool
    settings: list[Setting]
    warnings: list[str]


class ControlsInForce(NamedTuple):
    seq: int
    number: int
    origin: str
    controls: Controls
    """Under a limit, it has no operators."""
    warnings: list[str]


class VisibleTerms:
    def __init__(self, reader: PitReader, limit: Limit) -> None:
        self._reader, self._limit = reader, limit

    def rules(self) -> Rules | None:
        seq = self._reader.head.rules
        return self._reader.rule_set_at(seq).rules if seq else None

    def rules_in_force(self, say: Words) -> Publication | None:
        """With every setting, as if they were the first."""
        seq = self._reader.head.rules
        return self._of_rules(seq, None, say) if seq else None

    def rule_sets(self, before: int | None, count: int) -> list[int]:
        """Newest first."""
        reader = self._reader
        return seqs_before(reader.store, reader.pit, "rules", before or reader.head.size + 1, count)

    def change_of_rules(self, seq: int, say: Words) -> Publication:
        earlier = [self._reader.rule_set_at(each).rules for each in self.rule_sets(seq, 1)]
        return self._of_rules(seq, earlier[0] if earlier else None, say)

    def controls_in_force(self, rules: Rules | None, say: Words) -> ControlsInForce | None:
        if not (current := self._reader.current_controls()):
            return None
        controls = self._shown(current)
        warnings = list(warnings_of(controls, rules, say))
        return ControlsInForce(current.seq, current.count, current.origin, controls, warnings)

    def control_sets(self, before: int | None) -> Iterator[int]:
        """Newest first."""
        seqs = self._reader.store.controls_history(self._reader.head)
        return (seq for seq in seqs if before is None or seq < before)

    def change_of_controls(self, seq: int, rules: Rules | None, say: Words) -> Publication:
        """`rules` give the decimals. The warnings are those that it had under its day's rules."""
        reader, (entry, at) = self._reader, self._published(seq)
        old = self._shown(reader.control_set_at(entry.controls)) if entry.controls else None
        new = self._shown(reader.control_set_at(seq))
        its_rules = reader.rule_set_at(entry.rules).rules if entry.rules else None
        # Under a limit the list is absent, which would read as "any operator".
        hidden = "operators" if self._limit.is_set else None
        changes = (each for each in control_changes(old, new) if each[0] != hidden)
        settings = controls_in_words(changes, its_rules or rules, say)
        approval = approval_at(reader, seq, self._limit, say)
        warnings = list(warnings_of(new, its_rules, say))
        return Publication(seq, at, approval, old is None, settings, warnings)

    def _of_rules(self, seq: int, old: Rules | None, say: Words) -> Publication:
        reader, (entry, at) = self._reader, self._published(seq)
        new = reader.rule_set_at(seq).rules
        controls = reader.control_set_at(entry.controls).controls if entry.controls else None
        settings = [*rules_in_words(old, new, say), *return_changes(old, new, say)]
        warnings = list(change_warnings(old, new, controls if old else None, say))
        approval = approval_at(reader, seq, self._limit, say)
        return Publication(seq, at, approval, old is None, settings, warnings)

    def _published(self, seq: int) -> tuple[EventEntry, datetime]:
        entry = self._reader.entry_at(seq)
        if not (isinstance(entry, EventEntry) and (event := event_in(entry))):
            raise MisshapenEntry(self._reader.pit, seq, "it publishes nothing")
        return entry, event.at

    def _shown(self, control_set: ControlSet) -> Controls:
        hidden = {"operators": None} if self._limit.is_set else {}
        return control_set.controls.model_copy(update=hidden)


def approval_at(reader: PitReader, seq: int, limit: Limit, say: Words) -> str | None:
    entry = reader.entry_at(seq)
    if not isinstance(entry, EventEntry) or entry.type not in APPROVED_TYPES:
        return None
    recorded = RecordedEvent(entry)
    hidden = {} if limit.shows_reason(None) else {"reason": say("hidden.reason")}
    signers = signers_of(recorded, reader.control_set_at)
    return in_words(signers, recorded.event.model_copy(update=hidden), say)
