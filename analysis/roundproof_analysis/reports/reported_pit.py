"""A pit as every report sees it: its events, and the units, tables and payments they refer to."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from roundproof_analysis.period_reader import PeriodReader
from roundproof_analysis.reports.hold_postings import HoldPostings
from roundproof_analysis.reports.scope import Row
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, opening_in
from roundproof_ledger.sources import Progress
from roundproof_replay.holds import NOTHING, HeldMoney, Posting
from roundproof_replay.wording import Words
from roundproof_schemas.display import decimal_of
from roundproof_schemas.entries import Entry, EventEntry, InstructionEntry, JackpotEntry
from roundproof_schemas.instructions import Instruction

_IN_MINOR_UNITS = " (minor units)"
_REMEMBERED_OPENINGS = 2_000


class Unit(NamedTuple):
    """A currency as a report names it, and its decimals."""

    name: str
    decimals: int

    def of(self, minor: int) -> Decimal:
        return decimal_of(minor, self.decimals)

    def withholding(self, moved: HeldMoney) -> Row:
        """The two columns that stand between what was due and what was paid."""
        return {"held": self.of(moved.held), "forfeited": self.of(moved.forfeited)}


class ReportedPit:
    def __init__(
        self,
        reader: PeriodReader,
        on_event: Callable[["ReportedPit", RecordedEvent], None],
        progress: Progress,
    ) -> None:
        self.reader = reader
        self.name = reader.pit
        self._on_event = on_event
        self._progress = progress
        self._units: dict[str, Unit] = {}
        self._named_at: dict[str, int] = {}
        """The `seq` of the rules that first named each currency."""
        self._holds = HoldPostings(reader)
        self._openings: dict[str | None, EventEntry] = {}
        self.postings: dict[str, Posting] = {}
        """What the latest event did to holds, by the id of its instruction."""

    def events(self) -> Iterator[RecordedEvent]:
        """Those of the period, among others."""
        for recorded in self.reader.period_events(self._progress):
            if recorded.results and isinstance(first := recorded.results[0], JackpotEntry):
                self._name_currencies(first.rules)
            elif is_accepted(recorded, "round_opened"):
                if len(self._openings) >= _REMEMBERED_OPENINGS:
                    self._openings.clear()
                self._openings[recorded.entry.round] = recorded.entry
            if recorded.results or self.postings:
                postings = self._holds.take(recorded)
                self.postings = {each.entry.instruction.id: each for each in postings}
            self._on_event(self, recorded)
            yield recorded

    def _name_currencies(self, rules: int) -> None:
        for code, currency in self.reader.rule_set_at(rules).rules.currencies.items():
            self._units[code] = Unit(code, currency.decimals)
            self._named_at.setdefault(code, rules)

    def moved_by(self, paid: Instruction) -> HeldMoney:
        """Of one of the latest event's instructions."""
        return self.postings[paid.id].moved if paid.hold else NOTHING

    def paid_before(self, entry: InstructionEntry) -> Iterator[InstructionEntry]:
        """The same player's instructions in the round's revisions so far, the latest first."""
        store, head = self.reader.store, self.reader.head
        for earlier in store.walk_back(head, entry.round, entry.prev_player, "prev_player"):
            if isinstance(earlier, InstructionEntry) and earlier.instruction.revision:
                yield earlier

    def replaced_by(self, entry: InstructionEntry) -> InstructionEntry | None:
        """The same player's instruction in the revision before this one's."""
        wanted = entry.instruction.revision - 1
        if wanted < 1:
            return None
        for earlier in self.paid_before(entry):
            if earlier.instruction.revision == wanted:
                return earlier
        raise MisshapenEntry(self.name, entry.seq, "it is not linked to the payment that it amends")

    def opening_of(self, round_id: str) -> Entry | None:
        return self._openings.get(round_id) or self.reader.store.opening(self.name, round_id)

    def opening_rules(self, entry: InstructionEntry) -> int:
        """The `seq` of the rules under which its round opened."""
        opening = self.opening_of(entry.round)
        if not isinstance(opening, EventEntry) or opening.rules is None:
            raise MisshapenEntry(self.name, entry.seq, "its round was not opened under any rules")
        return opening.rules

    def table_of(self, entry: EventEntry) -> str | None:
        """Nothing, if the entry's round had not been opened by then."""
        opening = self.opening_of(entry.round) if entry.round else None
        return opening_in(opening).table if opening and opening.seq <= entry.seq else None

    def unit(self, currency: str) -> Unit:
        """A refused bet or an adjustment may be in a currency that no rules have named yet."""
        return self._units.get(currency) or Unit(currency + _IN_MINOR_UNITS, 0)

    def unit_of_hold(self, currency: str, begun: int) -> Unit:
        """As when it began, so that it adds up to 0 even if rules name its currency meanwhile."""
        was_named = self._named_at.get(currency, begun) < begun
        return self._units[currency] if was_named else Unit(currency + _IN_MINOR_UNITS, 0)

    def unit_of(self, paid: Instruction) -> Unit:
        if paid.hold:
            return self.unit_of_hold(paid.currency, self._holds.beginnings[paid.hold])
        return self.unit(paid.currency)

    def base_unit(self, entry: EventEntry) -> Unit:
        if entry.rules is None:
            raise MisshapenEntry(self.name, entry.seq, "it names no rules")
        return self.unit(self.reader.rule_set_at(entry.rules).rules.base_currency)


def currency_in_words(name: str, say: Words) -> str:
    code = name.removesuffix(_IN_MINOR_UNITS)
    return name if code == name else say("report_value.minor_units", currency=code)


def is_accepted(recorded: RecordedEvent, *types: str) -> bool:
    """Its entry says so, which spares parsing the events that a report does not want."""
    return recorded.entry.type in types and recorded.entry.verdict == "accepted"


def is_refused_bet(recorded: RecordedEvent) -> bool:
    return recorded.entry.verdict == "refused" and recorded.entry.type == "bet_placed"


def round_rules_of(recorded: RecordedEvent) -> int:
    """The `seq` of the rules under which this event settled its round."""
    if revision := recorded.revision:
        return revision.round_rules
    raise MisshapenEntry(recorded.entry.pit, recorded.entry.seq, "it settles without a revision")
