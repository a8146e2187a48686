"""What the ledger says that one operator's wallet did: each stake and each instruction."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from roundproof_analysis.debit_search import debit_in
from roundproof_analysis.period_reader import PeriodReader
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.reader import LedgerReader
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import Bet
from roundproof_schemas.fields import utc_text
from roundproof_schemas.instructions import Instruction, UtcText


class PitLine(Struct, tag="pit", forbid_unknown_fields=True):
    """The lines that follow are of this pit."""

    pit: str
    as_of: int


class CurrenciesLine(Struct, tag="currencies", forbid_unknown_fields=True):
    """Those that the pit's rules name for the first time."""

    decimals: dict[str, int]


class StakeLine(Struct, tag="stake", forbid_unknown_fields=True, gc=False):
    """A bet that was accepted or refunded, and so must have been debited."""

    round: str
    player: str
    bet: Bet
    debit: str
    currency: str
    amount: int
    at: UtcText
    is_open: bool


class InstructionLine(Struct, tag="instruction", forbid_unknown_fields=True, gc=False):
    instruction: Instruction

    @property
    def at(self) -> str:
        return self.instruction.at


Line = PitLine | CurrenciesLine | StakeLine | InstructionLine


class StatementPit:
    """One operator's part of a pit, for a period. It gives the lines of some other events too."""

    def __init__(self, store: LedgerReader, pit: str, operator: str, period: Period) -> None:
        self.reader = PeriodReader(store, pit, period, ["currencies"])
        self._operator = operator
        self._open_rounds = set(self.reader.open_rounds())

    @property
    def knows_operator(self) -> bool:
        """In any period. A bet that no instruction has paid yet is in an open round."""
        store, head = self.reader.store, self.reader.head
        rounds = (store.round_entries(head, each) for each in sorted(self._open_rounds))
        bets = map(debit_in, recorded_events(chain.from_iterable(rounds)))
        return self._operator in head.wallet_seqs or any(
            bet.operator == self._operator for bet in bets if bet
        )

    def lines(self, events: Iterable[RecordedEvent]) -> Iterator[tuple[int, Line]]:
        """Each after the `seq` of its event. Only bets say when the wallet was debited."""
        known = set[str]()
        yield 0, PitLine(self.reader.pit, self.reader.head.size)
        for recorded in events:
            entry = recorded.entry
            if entry.verdict == "accepted" and entry.type in ("bet_placed", "rules_published"):
                event = recorded.event
                if event.type == "bet_placed" and event.operator == self._operator:
                    bet, is_open = event, event.round in self._open_rounds
                    placed = bet.round, bet.player, bet.bet, bet.debit, bet.currency, bet.amount
                    yield entry.seq, StakeLine(*placed, utc_text(bet.at), is_open)
                elif event.type == "rules_published":
                    currencies = event.rules.currencies
                    if new := sorted(currencies.keys() - known):
                        known.update(new)
                        decimals = {code: currencies[code].decimals for code in new}
                        yield entry.seq, CurrenciesLine(decimals)
            elif recorded.results:
                yield from ((entry.seq, line) for line in _paid(recorded, self._operator))


def statement_pits(
    store: LedgerReader, operator: str, pit: str | None, period: Period
) -> list[StatementPit]:
    if pit and pit not in store.pits():
        raise BadInput(f"The ledger has no pit {pit}.")
    return [
        StatementPit(store, each, operator, period) for each in ([pit] if pit else store.pits())
    ]


def lines_of(pits: Iterable[StatementPit], progress: Progress) -> Iterator[Line]:
    for pit in pits:
        yield from (line for _, line in pit.lines(pit.reader.period_events(progress)))


def _paid(recorded: RecordedEvent, operator: str) -> Iterator[Line]:
    for paid in (each for each in recorded.instructions if each.operator == operator):
        yield InstructionLine(paid)
        if paid.kind == "refund":  # A refused bet was debited, even if its refund is held.
            if not paid.lines:
                raise MisshapenEntry(paid.pit, recorded.entry.seq, "its refund names no debit")
            placed = paid.round, paid.player, paid.lines[0].bet, paid.lines[0].debit
            yield StakeLine(*placed, paid.currency, paid.staked, paid.at, is_open=False)
