"""Entries read back as what they record: events, decisions, rule sets, and the state they give."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from roundproof_engine.apply import StatedPosition, start_from
from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.decision import ACCEPTED, Decision, Revision
from roundproof_engine.jackpot import Award, Bounds
from roundproof_engine.pit import Pit
from roundproof_engine.round import PlayerKey, Round, RoundCounts
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.codec import jackpot_in, value_of
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.round_links import RoundLinks
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    InstructionEntry,
    JackpotEntry,
    ResultEntry,
    RevisionEntry,
)
from roundproof_schemas.errors import MalformedEvent, Tampered
from roundproof_schemas.events import (
    ControlsPublished,
    Event,
    RoundOpened,
    RulesPublished,
    player_of,
)
from roundproof_schemas.instructions import Instruction

RuleSets = Callable[[int], RuleSet]
"""The rules that were published in the entry of this `seq`."""
ControlSets = Callable[[int], ControlSet]


class RecordedEvent:
    """An event's entry, with the entries that it caused. Its text is parsed once, if at all."""

    __slots__ = ("_event", "entry", "results")

    def __init__(self, entry: EventEntry) -> None:
        self.entry = entry
        self.results: list[ResultEntry] = []
        self._event: Event | None = None

    @property
    def event(self) -> Event:
        if self._event is None:
            entry = self.entry
            try:
                event = ENGINES[entry.engine].parse(entry.text.encode())
            except MalformedEvent as error:
                raise MisshapenEntry(
                    entry.pit, entry.seq, f"its text is no event: {error}"
                ) from None
            if event.type != entry.type:
                raise MisshapenEntry(entry.pit, entry.seq, f"its event is a {event.type}")
            self._event = event
        return self._event

    @property
    def has_effect(self) -> bool:
        """Otherwise not even its id became known."""
        return self.entry.verdict != "duplicate" and self.entry.code != "not_authorised"

    @property
    def last_seq(self) -> int:
        return self.results[-1].seq if self.results else self.entry.seq

    @property
    def revision(self) -> RevisionEntry | None:
        first = self.results[0] if self.results else None
        return first if isinstance(first, RevisionEntry) else None

    @property
    def instructions(self) -> list[Instruction]:
        return [each.instruction for each in self.results if isinstance(each, InstructionEntry)]

    @property
    def decision(self) -> Decision:
        """As it was recorded, which is the money that moved."""
        entry = self.entry
        if not self.results:
            is_usual = entry.verdict == "accepted" and not entry.warning
            return ACCEPTED if is_usual else Decision(entry.verdict, entry.code, entry.warning)
        first = self.results[0]
        jackpot = jackpot_in(first.after) if isinstance(first, JackpotEntry) else None
        revision = _revision_in(first) if isinstance(first, RevisionEntry) else None
        return Decision(
            entry.verdict, entry.code, entry.warning, jackpot, revision, self.instructions
        )


class RecordedRound:
    """A round's state as its entries leave it. Of the pit, it knows only what they record."""

    def __init__(self, pit: str, round_id: str, rule_sets: RuleSets) -> None:
        self.pit = Pit(pit)
        self.round = Round(round_id)
        self.links = RoundLinks(round_id)
        self._rule_sets = rule_sets
        self._rules: int | None = None
        self._players_by_event_id: dict[str, PlayerKey | None] = {}

    def start_at(
        self,
        recorded: RecordedEvent,
        counts: RoundCounts | None = None,
        controls: ControlSet | None = None,
    ) -> None:
        """Put the pit as the record says that this event found it."""
        self._rules, revision = recorded.entry.rules, recorded.revision
        position = StatedPosition(
            self._rule_sets(self._rules) if self._rules else None,
            jackpot_in(revision.before) if revision else None,
            {each.operator: each.seq - 1 for each in reversed(recorded.instructions)},
            counts,
            controls=controls,
        )
        start_from(self.pit, self.round, position)

    def take(self, recorded: RecordedEvent) -> None:
        entry = recorded.entry
        if entry.verdict == "duplicate":  # It moves only the links, so it need not be parsed.
            self.links.add(entry.seq, self._players_by_event_id.get(entry.id))
            return
        if entry.rules != self._rules:
            self.start_at(recorded)
        event, apply = recorded.event, ENGINES[entry.engine].apply
        needs_opening = not entry.code and entry.type not in ("round_opened", "hold_resolved")
        if self.round.status == "unopened" and needs_opening:
            raise MisshapenEntry(entry.pit, entry.seq, "it is accepted in a round that is not open")
        apply(self.pit, self.round, event, entry.text.encode(), recorded.decision, entry.seq)
        player = player_of(event)
        if recorded.has_effect:
            self._players_by_event_id.setdefault(entry.id, player)
        self.links.add(entry.seq, player)
        self.links.add_results(recorded.results)


def recorded_events(entries: Iterable[Entry]) -> Iterator[RecordedEvent]:
    """Each event's entry, with the results that follow it. Entries of other kinds are left out."""
    recorded = None
    for entry in entries:
        if isinstance(entry, EventEntry):
            if recorded:
                yield recorded
            recorded = RecordedEvent(entry)
        elif isinstance(entry, ResultEntry):
            if recorded is None:
                raise MisshapenEntry(entry.pit, entry.seq, "no event caused it")
            recorded.results.append(entry)
    if recorded:
        yield recorded


def event_in(entry: Entry) -> Event | None:
    return RecordedEvent(entry).event if isinstance(entry, EventEntry) else None


def opening_in(entry: Entry) -> RoundOpened:
    event = event_in(entry)
    if not isinstance(event, RoundOpened):
        raise MisshapenEntry(entry.pit, entry.seq, "it does not open a round")
    return event


def owner_of(entry: Entry) -> PlayerKey | None:
    """The player whose entry it is."""
    if isinstance(entry, InstructionEntry):
        return entry.instruction.operator, entry.instruction.player
    if isinstance(entry, EventEntry) and entry.is_of_a_player:
        return player_of(RecordedEvent(entry).event)
    return None


def rule_sets(entry_at: Callable[[int], Entry]) -> RuleSets:
    @lru_cache(maxsize=1024)
    def rule_set_at(seq: int) -> RuleSet:
        entry = entry_at(seq)
        if isinstance(event := _accepted_in(entry), RulesPublished):
            return RuleSet(event.rules, seq)
        raise Tampered(entry.pit, seq, "is named as a rule set, and is not one")

    return rule_set_at


def control_sets(entry_at: Callable[[int], Entry]) -> ControlSets:
    @lru_cache(maxsize=64)
    def control_set_at(seq: int) -> ControlSet:
        entry = entry_at(seq)
        if isinstance(event := _accepted_in(entry), ControlsPublished):
            return ControlSet(event, seq)
        raise Tampered(entry.pit, seq, "is named as a pit's controls, and is not")

    return control_set_at


def _accepted_in(entry: Entry) -> Event | None:
    is_accepted = isinstance(entry, EventEntry) and entry.verdict == "accepted"
    return event_in(entry) if is_accepted else None


def _revision_in(entry: RevisionEntry) -> Revision:
    return Revision(
        number=entry.revision,
        action=entry.action,
        players=entry.players,
        progressive_bets=entry.progressive_bets,
        awards={
            line: Award(value_of(award.meter), award.winners, award.share)
            for line, award in entry.awards.items()
        },
        bounds=Bounds(entry.seed, entry.ceiling),
        before=jackpot_in(entry.before),
        after=jackpot_in(entry.after),
        movement=jackpot_in(entry.movement),
    )
