"""One pit under a limit. Its rules and jackpot are the same for all who share it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from roundproof_analysis.controls.holds import HoldView, holds_in
from roundproof_analysis.rule_diffs import Change, rule_changes
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.pit_state import PitState, StoredPit
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.recorded import RecordedEvent, event_in
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.reader import Meter
from roundproof_ledger.store.searches import seqs_before
from roundproof_ledger.store.store import Store
from roundproof_replay.signers import in_words, signers_of
from roundproof_replay.view.pit import pit_view
from roundproof_replay.wording import Words
from roundproof_schemas.entries import EventEntry, Figures, PaidAward, RevisionEntry
from roundproof_schemas.events import APPROVED_TYPES, RulesPublished
from roundproof_schemas.rules import P1Hand
from roundproof_schemas.views import PitView
from roundproof_schemas.wallet import Instruction
from roundproof_services.console.problems import Forbidden
from roundproof_services.console.visible.chart import Chart, meter_chart, movement_at
from roundproof_services.console.visible.instructions import InstructionIndex
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.round import may_know_of


class Movement(NamedTuple):
    seq: int
    at: datetime
    cause: str
    round: str | None
    awards: dict[P1Hand, PaidAward]
    approval: str | None
    before: Figures
    after: Figures


class Publication(NamedTuple):
    seq: int
    at: datetime
    approval: str | None
    changes: list[Change]


class VisiblePit:
    def __init__(self, store: Store, head: Head, limit: Limit, index: InstructionIndex) -> None:
        self.name, self.size, self.has_rules = head.pit, head.size, bool(head.rules)
        self._store, self._head, self._limit, self._index = store, head, limit, index
        self._reader = PitReader(store, head.pit)

    def view(self) -> PitView:
        state = StoredPit(self._store, self.name).state()
        return self._view_of(state._replace(open_rounds=self._known(state.open_rounds)))

    def ticker(self) -> tuple[int, PitView]:
        """The last entry that can have changed it, and a view with no rounds, fit for anybody."""
        state = StoredPit(self._store, self.name).state()
        changed = max(self._head.figures or 0, state.controls or 0)
        return changed, self._view_of(state._replace(open_rounds=[]))

    def meter(self) -> Meter | None:
        meter = self._store.meter(self._head)
        if meter and self._limit.is_set:
            meter["open_rounds"] = len(self._known(self._store.open_rounds(self.name)))
        return meter

    def chart(self) -> Chart | None:
        return meter_chart(self._store, self._head)

    def checkpoint(self) -> Checkpoint | None:
        return Checkpoint.latest(self._store, self.name)

    def waiting_holds(self, operator: str | None) -> Iterator[HoldView]:
        asked = Limit(self._limit.operator_for(operator), self._limit.player)
        holds = holds_in(self._reader)
        return (each for each in holds if asked.shows((each.latest.operator, each.latest.player)))

    def movements(self, before: int | None, count: int, say: Words) -> Iterator[Movement]:
        """The jackpot's awards and adjustments, newest first."""
        for seq in seqs_before(self._store, self.name, "jackpot", before or self.size + 1, count):
            entry, cause = movement_at(self._store, self._head, seq)
            round_id = entry.round if entry.round and self._known([entry.round]) else None
            awards = entry.awards if isinstance(entry, RevisionEntry) else {}
            what = cause.type, round_id, awards, self._approval_at(entry.cause, say)
            yield Movement(seq, cause.at, *what, entry.before, entry.after)

    def publications(self, before: int | None, count: int, say: Words) -> Iterator[Publication]:
        """The rule sets, newest first."""
        seqs = seqs_before(self._store, self.name, "rules", before or self.size + 1, count + 1)
        published = [self._publication_at(seq) for seq in seqs]
        earlier = [*(event.rules for event in published[1:]), None]
        for seq, event, old in zip(seqs[:count], published, earlier, strict=False):
            changes = rule_changes(old, event.rules)
            yield Publication(seq, event.at, self._approval_at(seq, say), changes)

    def instructions(self, operator: str, start: int, count: int) -> tuple[list[Instruction], int]:
        """From the operator's own `seq` `start` on, and the last `seq` that it has."""
        self._limit.operator_for(operator)
        if self._limit.player:
            raise Forbidden
        found = self._index.read(self._store, self._head, operator, start, count)
        return list(map(self._limit.instruction, found)), self._head.wallet_seqs.get(operator, 0)

    def _view_of(self, state: PitState) -> PitView:
        rule_set = self._reader.rule_set_at(state.rules) if state.rules else None
        controls = self._reader.control_set_at(state.controls) if state.controls else None
        return pit_view(state, rule_set, controls)

    def _known(self, rounds: list[str]) -> list[str]:
        return [each for each in rounds if may_know_of(self._store, self._head, each, self._limit)]

    def _approval_at(self, seq: int, say: Words) -> str | None:
        entry = self._reader.entry_at(seq)
        if not isinstance(entry, EventEntry) or entry.type not in APPROVED_TYPES:
            return None
        recorded = RecordedEvent(entry)
        hidden = {} if self._limit.shows_reason(None) else {"reason": say("hidden.reason")}
        signers = signers_of(recorded, self._reader.control_set_at)
        return in_words(signers, recorded.event.model_copy(update=hidden), say)

    def _publication_at(self, seq: int) -> RulesPublished:
        event = event_in(self._reader.entry_at(seq))
        if not isinstance(event, RulesPublished):
            raise MisshapenEntry(self.name, seq, "it does not publish rules")
        return event
