"""A round, or one player's part in it, in a line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from roundproof_analysis.search.holds import HoldSummary
from roundproof_engine.round import PlayerKey
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, opening_in, recorded_events
from roundproof_ledger.store.search.index import NO_TIME, readable_in
from roundproof_replay.arrivals import ClaimedOrigin, arrival_of, claimed_origin_of
from roundproof_replay.periods import Clock, Period
from roundproof_replay.wording import Words
from roundproof_schemas.entries import (
    EventEntry,
    InstructionEntry,
    LinkedEntry,
    MalformedEntry,
    RevisionEntry,
)
from roundproof_schemas.events import BETS, STREETS, BetPlaced, CardsDealt, Event
from roundproof_schemas.fields import utc_text
from roundproof_schemas.rules import HANDS, Currency

_OPENING = "round_opened", "accepted"


@dataclass(slots=True)
class RefusalSummary:
    """Why a bet that showed on a screen was not paid. Times are UTC text."""

    bet: str
    debit: str | None
    code: str
    at: str
    arrived: str | None
    entry: int
    amount: int | None = None
    currency: str | None = None
    reason: str | None = None
    window_closed: str | None = None
    """When its window had ended: by the broker's clock if there is one, else the table's."""
    window_closed_entry: int | None = None
    refund: str | None = None
    """The id of the instruction that gave the stake back, or began a hold on it."""
    claimed_origin: ClaimedOrigin | None = None
    window_clock: Clock | None = None
    window_claimed_origin: ClaimedOrigin | None = None


class BettingWindow(NamedTuple):
    """The event that ended the time for a kind of bet."""

    entry: int
    closed: str
    clock: Clock
    claimed_origin: ClaimedOrigin | None


@dataclass(slots=True)
class Summary:
    pit: str
    round: str | None
    opened: str
    status: str
    table: str | None = None
    dealer: str | None = None
    deck: str | None = None
    players: int | None = None
    is_amended: bool = False
    operator: str | None = None
    player: str | None = None
    currency: str | None = None
    decimals: int | None = None
    staked: int | None = None
    returned: int | None = None
    """By the latest revision. Refunds and adjustments are apart."""
    adjusted: dict[str, int] = field(default_factory=dict)
    debits: list[str] = field(default_factory=list)
    prizes: list[str] = field(default_factory=list)
    refused: list[RefusalSummary] = field(default_factory=list)
    withheld: int | None = None
    """The part of `returned` that is held or was forfeited, and so is in no wallet."""
    holds: list[HoldSummary] = field(default_factory=list)


def of_round(pit: str, round_id: str, table: list[LinkedEntry]) -> Summary:
    summary = Summary(pit, round_id, NO_TIME, "unopened")
    for entry in table:
        if isinstance(entry, RevisionEntry):
            summary.status = "voided" if entry.action == "void" else "closed"
            summary.players = entry.players
            summary.is_amended |= entry.action == "resettlement"
        elif isinstance(entry, EventEntry) and (entry.type, entry.verdict) == _OPENING:
            event = opening_in(entry)
            summary.status, summary.opened = "open", utc_text(event.at)
            summary.table, summary.dealer, summary.deck = event.table, event.dealer, event.deck
    return summary


def windows_of(table: list[LinkedEntry]) -> dict[str, BettingWindow]:
    """By bet, those that have ended."""
    windows: dict[str, BettingWindow] = {}
    for recorded in recorded_events(table):
        entry = recorded.entry
        if entry.verdict == "accepted" and len(windows) < len(BETS):
            event, arrived = recorded.event, arrival_of(entry)
            closed, claimed = arrived or utc_text(event.at), claimed_origin_of(entry)
            window = BettingWindow(entry.seq, closed, "arrival" if arrived else "at", claimed)
            windows = {bet: window for bet in BETS if _ends_the_window(event, bet)} | windows
    return windows


def with_player(
    round: Summary,
    windows: dict[str, BettingWindow],
    player: PlayerKey,
    entries: list[LinkedEntry],
    currencies: dict[str, Currency],
    holds: list[HoldSummary],
) -> Summary:
    row = replace(round, operator=player[0], player=player[1], staked=0, holds=holds)
    row.adjusted, row.debits, row.prizes, row.refused = {}, [], [], []
    for recorded in recorded_events(entries):
        entry = recorded.entry
        event = recorded.event if entry.type == "bet_placed" else None
        if isinstance(event, BetPlaced) and entry.verdict != "duplicate":
            row.debits.append(event.debit)
            if entry.code:
                row.refused.append(_refused(recorded, event, entry.code, windows.get(event.bet)))
                row.currency = row.currency or event.currency
            else:
                row.currency, row.staked = event.currency, (row.staked or 0) + event.amount
        for result in recorded.results:
            if isinstance(result, InstructionEntry):
                _add_instruction(row, result)
    row.debits = list(dict.fromkeys(row.debits))
    if row.returned is not None:
        unpaid = (each for each in holds if each.of == "win" and each.status != "released")
        row.withheld = sum(each.amount for each in unpaid)
    if row.currency in currencies:
        row.decimals = currencies[row.currency].decimals
    return row


def of_malformed(entry: MalformedEntry) -> Summary:
    said = readable_in(entry)
    row = Summary(entry.pit, said.get("round"), said["at"], "malformed")
    row.operator, row.player = said.get("operator"), said.get("player")
    row.debits = [said["debit"]] if "debit" in said else []
    bet = said.get("bet", "?"), said.get("debit"), "malformed", said["at"], arrival_of(entry)
    claimed = claimed_origin_of(entry)
    row.refused = [RefusalSummary(*bet, entry.seq, reason=entry.reason, claimed_origin=claimed)]
    return row


def notes_on(
    summary: Summary, period: Period, say: Words, decimals: Mapping[str, int | None] | None = None
) -> Iterator[str]:
    """What a line has no room for: each refused bet first, then adjustments and holds."""

    def amount(minor: int, currency: str) -> str:
        known = decimals or {summary.currency or "": summary.decimals}
        return say.money(minor, currency, known.get(currency))

    def time(at: str, clock: Clock | None) -> str:
        return say(f"arrival.by_{clock}", time=period.shown(at, "milliseconds"))

    for bet in summary.refused:
        arrived = time(bet.arrived, "arrival") if bet.arrived else time(bet.at, "at")
        reason = bet.reason if say.language == "en" else None  # It is recorded in English.
        words = {
            "debit": bet.debit or "?",
            "code": bet.code,
            "why": reason or say(f"code.{bet.code}"),
        }
        name = say(f"bet.{bet.bet}") if bet.bet in BETS else bet.bet
        parts = [say("note.refused", bet=name, arrived=arrived, seq=bet.entry, **words)]
        if bet.window_closed:
            closed = time(bet.window_closed, bet.window_clock)
            parts.append(say("note.window", closed=closed, seq=bet.window_closed_entry))
        if bet.refund and bet.amount and bet.currency:
            is_held = any(each.hold == bet.refund for each in summary.holds)
            phrase = "note.refund_held" if is_held else "note.refund"
            parts.append(say(phrase, amount=amount(bet.amount, bet.currency), id=bet.refund))
        else:
            parts.append(say("note.cancel" if bet.code == "malformed" else "note.no_refund"))
        if bet.claimed_origin:
            parts.append(bet.claimed_origin.in_words(bet.entry, period, say))
        if bet.window_claimed_origin and bet.window_closed_entry:
            parts.append(bet.window_claimed_origin.in_words(bet.window_closed_entry, period, say))
        yield " ".join(parts)
    for currency, minor in summary.adjusted.items():
        yield say("note.adjusted", amount=amount(minor, currency))
    yield from (hold.in_words(say) for hold in summary.holds)


def _add_instruction(row: Summary, entry: InstructionEntry) -> None:
    instruction = entry.instruction
    currency = instruction.currency
    if instruction.revision:
        row.returned = instruction.returned
        row.prizes = [line.prize for line in instruction.lines if line.prize is not None]
        if any(":" in prize and prize[3:] not in HANDS for prize in row.prizes):
            raise MisshapenEntry(entry.pit, entry.seq, "it pays a prize for no known hand")
    elif instruction.kind == "adjustment":
        row.adjusted[currency] = row.adjusted.get(currency, 0) + instruction.amount
        row.currency, row.is_amended = row.currency or currency, True


def _refused(
    recorded: RecordedEvent, bet: BetPlaced, code: str, window: BettingWindow | None
) -> RefusalSummary:
    entry = recorded.entry
    times = utc_text(bet.at), arrival_of(entry), entry.seq
    refused = RefusalSummary(bet.bet, bet.debit, code, *times, bet.amount, bet.currency)
    refused.refund = next(
        (paid.id for paid in recorded.instructions if paid.kind == "refund"), None
    )
    refused.claimed_origin = claimed_origin_of(entry)
    if window and window.entry < entry.seq:
        refused.window_closed, refused.window_closed_entry = window.closed, window.entry
        refused.window_clock, refused.window_claimed_origin = window.clock, window.claimed_origin
    return refused


def _ends_the_window(event: Event, bet: str) -> bool:
    if event.type in ("round_closed", "round_voided"):
        return True
    if bet in STREETS:
        return isinstance(event, CardsDealt) and event.to == bet
    return event.type == "betting_closed"
