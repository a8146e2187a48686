"""A round as a person would tell it, in words of one language. Terminals and pages lay it out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import takewhile
from typing import Literal

from roundproof_engine.round import Cards, PlayerKey
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.arrivals import arrival_of, claimed_origin_of
from roundproof_replay.findings import Finding, verdict_of
from roundproof_replay.holds import HoldAccounts
from roundproof_replay.periods import Period
from roundproof_replay.rounds.cuts import ends_early, whole_until
from roundproof_replay.rounds.record import RoundRecord
from roundproof_replay.signers import in_words, is_signable, signers_of
from roundproof_replay.story.amounts import amount_in
from roundproof_replay.story.events import what_happened, where_cards_differ
from roundproof_replay.story.holds import HoldStory
from roundproof_replay.story.redaction import Audience, Redactor
from roundproof_replay.story.revisions import RevisionStory, explain_revision, name_of
from roundproof_replay.story.statements import (
    InstructionStory,
    Statement,
    explain_instruction,
    statement_of,
)
from roundproof_replay.view.round import RoundViewer
from roundproof_replay.wording import Words
from roundproof_schemas.entries import EventEntry, RevisionEntry
from roundproof_schemas.events import (
    STREETS,
    Approval,
    BetPlaced,
    BettingClosed,
    CardsCorrected,
    CardsDealt,
    Event,
    RoundOpened,
    player_of,
)
from roundproof_schemas.signed.events import SignedRoundClosed

Tone = Literal[
    "plain", "deadline", "timeout", "refused", "repeat", "warning", "amendment", "review"
]


@dataclass(slots=True)
class Moment:
    seq: int
    at: datetime
    arrived: str | None
    tone: Tone
    text: str
    cards: Cards | None = None
    """The table after this, if it changed the cards."""
    debit: str | None = None
    """Of a bet, unless the text gives it."""
    case: str | None = None

    def time_in(self, zone: tzinfo, start: datetime) -> str:
        """With its date, if that is not the day on which the story starts."""
        return _time(self.at, zone, start)

    def arrival_in(self, zone: tzinfo) -> str:
        """With its date, where the time alone would hide that it is another day."""
        return _time(datetime.fromisoformat(self.arrived), zone, self.at) if self.arrived else ""


def _time(instant: datetime, zone: tzinfo, beside: datetime) -> str:
    local = instant.astimezone(zone)
    date = "" if local.date() == beside.astimezone(zone).date() else f"{local:%Y-%m-%d} "
    return f"{date}{local:%H:%M:%S.%f}"[:-3]


@dataclass(slots=True)
class Story:
    pit: str
    round: str
    status: str = ""
    is_amended: bool = False
    """Whether a player who is told of was adjusted or settled again."""
    opening: RoundOpened | None = None
    rules: int | None = None
    cards: Cards = field(default_factory=dict)
    moments: list[Moment] = field(default_factory=list)
    revisions: list[RevisionStory] = field(default_factory=list)
    holds: dict[str, HoldStory] = field(default_factory=dict)
    holds_as_of: str | None = None
    statements: list[Statement] = field(default_factory=list)
    """None are made of a record that is in doubt."""
    caveat: str | None = None
    """Why the statements may not be the last word."""


def tell(
    record: RoundRecord,
    findings: list[Finding],
    say: Words,
    only: set[PlayerKey] | None = None,
    zone: tzinfo = UTC,
    audience: Audience | None = None,
) -> Story:
    """Up to the first entry that is in doubt. `only` leaves out every other player.

    For an `audience`, the cards of others' seats and the reasons that it may not read go too.
    """
    builder = _StoryBuilder(record, say, only, zone, audience)
    in_doubt = min((finding.seq or 0 for finding in findings), default=record.as_of + 1)
    for recorded in _events_before(record, in_doubt):
        builder.take(recorded)
    story, round = builder.story, builder.state.round
    story.status, story.cards = say(f"status.{round.status}"), builder.redactor.cards()
    if record.is_evidence:  # The round may have gone on.
        status = say("status.not_yet_opened") if round.status == "unopened" else story.status
        seq = builder.state.links.last
        story.status = say("status.as_of", status=status, seq=seq) if seq else say("status.unknown")
        story.holds_as_of = say("hold.as_of", seq=min(seq or 0, whole_until(record)))
    if not findings:
        builder.conclude(record)
    elif verdict_of(findings) != "incomplete":  # The story stops short, and the round did not.
        story.status = say("status.in_doubt", status=say(f"status.{_recorded_status(record)}"))
    return story


def _events_before(record: RoundRecord, seq: int) -> Iterable[RecordedEvent]:
    if seq <= record.entries[0].seq:
        return ()
    return takewhile(lambda recorded: recorded.last_seq < seq, record.events)


def _recorded_status(record: RoundRecord) -> str:
    """A revision or an accepted event will do, since either may be what was changed."""
    events = (each for each in record.entries if isinstance(each, EventEntry))
    seen = {each.type for each in events if each.verdict == "accepted"}
    seen |= {each.action for each in record.entries if isinstance(each, RevisionEntry)}
    if seen & {"round_voided", "void"}:
        return "voided"
    if seen & {"round_closed", "settlement"}:
        return "closed"
    return "open" if "round_opened" in seen else "unopened"


class _StoryBuilder:
    def __init__(
        self,
        record: RoundRecord,
        say: Words,
        only: set[PlayerKey] | None,
        zone: tzinfo,
        audience: Audience | None,
    ) -> None:
        self.story = Story(record.pit, record.round)
        self._viewer = RoundViewer(record.pit, record.round, record.rule_sets)
        self.state = self._viewer.state
        self.redactor = Redactor(self.state, audience, say)
        self._control_sets = record.control_sets
        self._holds = HoldAccounts()
        self._instructions: defaultdict[PlayerKey, list[InstructionStory]] = defaultdict(list)
        self._say = say
        self._only = only
        self._period = Period(zone=zone)
        self._whole_until = whole_until(record)
        self._ends_early = ends_early(record)

    def take(self, recorded: RecordedEvent) -> None:
        entry, event = recorded.entry, recorded.event
        self._viewer.take(recorded, shows_all=entry.seq <= self._whole_until)
        if entry.verdict == "accepted" and isinstance(event, RoundOpened):
            self.story.opening, self.story.rules = event, entry.rules
        signed = self._who_signed(recorded)
        is_hidden = isinstance(event, CardsDealt) and not self.redactor.shows(event.place)
        if self._is_told(player_of(event)) and not is_hidden:
            self.story.moments.append(self._moment(recorded, signed))
        if isinstance(event, CardsDealt):
            key = "event.timeout_flop" if event.to == "flop" else "event.timeout"
            for player in filter(self._is_told, self._viewer.timed_out):
                line = self._say(key, player=name_of(player), bet=self._say(f"bet.{event.to}"))
                self.story.moments.append(Moment(entry.seq, event.at, None, "timeout", line))
        # Told without the player, a revision would say that it paid them nothing.
        if (revision := recorded.revision) and not self._ends_early:
            told = [
                each
                for each in recorded.instructions
                if self._is_told((each.operator, each.player))
            ]
            explained = explain_revision(self._viewer, event.at, revision, told, signed, self._say)
            self.story.revisions.append(explained)
        for posting in self._holds.take(recorded):
            hold_id, owner = posting.account.id, (posting.account.operator, posting.account.player)
            if self._is_told(owner):
                hold = self.story.holds.setdefault(hold_id, HoldStory(hold_id, owner))
                hold.add(self.state, posting, signed, self._say)
        self._note_instructions(recorded)

    def conclude(self, record: RoundRecord) -> None:
        say, is_open = self._say, self.state.round.status == "open"
        has_ended = not (is_open or self._ends_early)
        for player in self._viewer.view(record.as_of, None, self._is_told).players:
            instructions = self._instructions[player.operator, player.player]
            statement = statement_of(self.state, player, instructions, say, has_ended=has_ended)
            self.story.statements.append(statement)
        if record.is_evidence:
            phrase = "statement.as_of" if has_ended else "statement.early"
            self.story.caveat = say(phrase, seq=self._whole_until)
        elif is_open:
            self.story.caveat = say("statement.open")

    def _note_instructions(self, recorded: RecordedEvent) -> None:
        event, code = recorded.event, recorded.entry.code
        for paid in recorded.instructions:
            if self._is_told(owner := (paid.operator, paid.player)):
                cause, case = self.redactor.event(event), self.redactor.case(event)
                explained = explain_instruction(self.state, paid, cause, code, case, self._say)
                self._instructions[owner].append(explained)
                self.story.is_amended |= paid.kind in ("adjustment", "resettlement")

    def _who_signed(self, recorded: RecordedEvent) -> str | None:
        if not is_signable(recorded):
            return None
        signers = signers_of(recorded, self._control_sets, self.state.round.table)
        return in_words(signers, self.redactor.event(recorded.event), self._say)

    def _is_told(self, player: PlayerKey | None) -> bool:
        return player is None or self._only is None or player in self._only

    def _moment(self, recorded: RecordedEvent, signed: str | None) -> Moment:
        entry, event = recorded.entry, self.redactor.event(recorded.event)
        say, round = self._say, self.state.round
        what = what_happened(self.state, event, say, is_accepted=entry.verdict == "accepted")
        parts = [say("event.unauthorised", what=what) if entry.code == "not_authorised" else what]
        moment = Moment(entry.seq, event.at, arrival_of(entry), _tone(entry, event), "")
        moment.case = self.redactor.case(event)
        if isinstance(event, BetPlaced) and not recorded.instructions:
            moment.debit = event.debit
        if entry.verdict == "duplicate":
            parts.append(say("event.duplicate"))
        elif code := entry.code:
            parts.append(say("event.refused", code=code, why=say(f"code.{code}")))
            if isinstance(event, BetPlaced) and (refunds := recorded.instructions):
                phrase = "event.refund_held" if refunds[0].hold else "event.refund"
                amount = amount_in(self.state, event.amount, event.currency, say)
                parts.append(say(phrase, amount=amount, debit=event.debit))
            elif code == "cards_differ" and isinstance(event, SignedRoundClosed):
                parts.append(where_cards_differ(round, event, say, self.redactor.shows))
        elif isinstance(event, CardsDealt | CardsCorrected):
            moment.cards = self.redactor.cards()
        if entry.warning:
            parts.append(say("event.mis_scan", cards=self.redactor.seen_twice(entry.warning)))
        if claimed := claimed_origin_of(entry):
            parts.append(claimed.in_words(entry.seq, self._period, say))
        if signed:
            parts.append(signed)
        moment.text = " ".join(parts)
        return moment


def _tone(entry: EventEntry, event: Event) -> Tone:
    if entry.verdict != "accepted":
        return "repeat" if entry.verdict == "duplicate" else "refused"
    if entry.warning:
        return "warning"
    if isinstance(event, Approval):
        return "review" if event.type == "hold_resolved" else "amendment"
    ends_a_window = isinstance(event, CardsDealt) and event.to in STREETS
    return "deadline" if ends_a_window or isinstance(event, BettingClosed) else "plain"
