"""What the ledger says that one operator's wallet did: each stake and each instruction."""

from collections.abc import Iterator

from msgspec import Struct

from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.reader import LedgerReader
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


def lines_of(
    store: LedgerReader, operator: str, pit: str | None, progress: Progress
) -> Iterator[Line]:
    if pit and pit not in store.pits():
        raise BadInput(f"The ledger has no pit {pit}.")
    for each in [pit] if pit else store.pits():
        yield from _lines_of_pit(PitReader(store, each), operator, progress)


def _lines_of_pit(reader: PitReader, operator: str, progress: Progress) -> Iterator[Line]:
    """Stakes come from the bets themselves, as only they say when the wallet was debited."""
    open_rounds, known = set(reader.store.open_rounds(reader.pit)), set[str]()
    yield PitLine(reader.pit, reader.head.size)
    for recorded in reader.events(progress=progress):
        entry = recorded.entry
        if entry.verdict == "accepted" and entry.type in ("bet_placed", "rules_published"):
            event = recorded.event
            if event.type == "bet_placed" and event.operator == operator:
                bet = event
                placed = bet.round, bet.player, bet.bet, bet.debit, bet.currency, bet.amount
                yield StakeLine(*placed, utc_text(bet.at), bet.round in open_rounds)
            elif event.type == "rules_published" and (new := event.rules.currencies.keys() - known):
                known |= new
                yield CurrenciesLine(
                    {code: event.rules.currencies[code].decimals for code in sorted(new)}
                )
        elif recorded.results:
            yield from _paid(recorded, operator)


def _paid(recorded: RecordedEvent, operator: str) -> Iterator[Line]:
    for paid in (each for each in recorded.instructions if each.operator == operator):
        yield InstructionLine(paid)
        if paid.kind == "refund":  # A refused bet was debited, even if its refund is held.
            if not paid.lines:
                raise MisshapenEntry(paid.pit, recorded.entry.seq, "its refund names no debit")
            placed = paid.round, paid.player, paid.lines[0].bet, paid.lines[0].debit
            yield StakeLine(*placed, paid.currency, paid.staked, paid.at, is_open=False)
