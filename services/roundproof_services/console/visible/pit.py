"""One pit under a limit. Its rules and jackpot are the same for all who share it."""

from roundproof_analysis.jackpot.chart import Chart
from roundproof_ledger.pit_state import PitState, StoredPit
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.reader import Meter
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_replay.view.pit import pit_view
from roundproof_schemas.views import PitView
from roundproof_schemas.wallet import Instruction
from roundproof_services.console.problems import Forbidden
from roundproof_services.console.visible.holds import VisibleHolds
from roundproof_services.console.visible.instructions import InstructionIndex
from roundproof_services.console.visible.jackpot import VisibleJackpot
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.round import may_know_of
from roundproof_services.console.visible.terms import VisibleTerms


class VisiblePit:
    def __init__(self, store: Store, head: Head, limit: Limit, index: InstructionIndex) -> None:
        self.name, self.size, self.has_rules = head.pit, head.size, bool(head.rules)
        self._store, self._head, self._limit, self._index = store, head, limit, index
        self._reader = PitReader(store, head.pit, head)
        self.jackpot = VisibleJackpot(store, self._reader, limit)
        self.terms = VisibleTerms(self._reader, limit)
        self.holds = VisibleHolds(self._reader, limit)

    def view(self) -> PitView:
        state = StoredPit(self._store, self.name).state()
        return self._view_of(state._replace(open_rounds=self._known(state.open_rounds)))

    def ticker(self) -> tuple[int, PitView]:
        """The last entry that can have changed it, and a view with no rounds, fit for anybody."""
        state = StoredPit(self._store, self.name).state()
        changed = max(self._head.figures or 0, state.controls or 0)
        return changed, self._view_of(state._replace(open_rounds=[]))

    def meter(self) -> Meter | None:
        """The head in hand lacks the jackpot if that is damaged. Asking again says so."""
        meter = self._store.meter(self._store.head(self.name) or self._head)
        if meter and self._limit.is_set:
            meter["open_rounds"] = len(self._known(self._store.open_rounds(self.name)))
        return meter

    def chart(self) -> Chart | None:
        return self.jackpot.chart(Period(), with_marks=False)

    def checkpoint(self) -> Checkpoint | None:
        return Checkpoint.latest(self._store, self.name)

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
