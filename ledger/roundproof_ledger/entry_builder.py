"""A decision, written out as entries. The writer seals these; a replay compares them.

They are built before the decision is applied, from the pit and the links as the event found them.
"""

from hashlib import sha256
from typing import NamedTuple, Self

from roundproof_engine.decision import Decision, Revision
from roundproof_engine.jackpot import Jackpot
from roundproof_engine.pit import Pit
from roundproof_engine.round import PlayerKey, Round
from roundproof_ledger.codec import figure_of, figures_of
from roundproof_ledger.round_links import RoundLinks
from roundproof_schemas.entries import (
    FORMAT_VERSION,
    Arrival,
    EventEntry,
    ForwardEntry,
    GenesisEntry,
    InstructionEntry,
    JackpotEntry,
    MalformedEntry,
    Origin,
    PaidAward,
    ResultEntry,
    RevisionEntry,
    SourcePartition,
)
from roundproof_schemas.events import Event
from roundproof_schemas.parsing import MAX_EVENT_BYTES


class KeptRecord(NamedTuple):
    """What an entry keeps of a record that may be anything: absent, huge, or not text."""

    start: bytes | None
    length: int | None = None
    sha256: str | None = None

    @classmethod
    def of(cls, value: bytes | None) -> Self:
        if value is None or len(value) <= MAX_EVENT_BYTES:
            return cls(value)
        return cls(value[:MAX_EVENT_BYTES], len(value), sha256(value).hexdigest())


def genesis_entry(pit: str, secret: bytes, source: SourcePartition | None) -> GenesisEntry:
    return GenesisEntry(
        v=FORMAT_VERSION,
        pit=pit,
        seq=1,
        kind="genesis",
        engine=1,
        secret=secret.hex(),
        source=source,
    )


def event_entry(
    pit: Pit,
    links: RoundLinks,
    seq: int,
    engine: int,
    event: Event,
    player: PlayerKey | None,
    text: bytes,
    decision: Decision,
    origin: Origin | None,
) -> EventEntry:
    entry = EventEntry(
        v=FORMAT_VERSION,
        pit=pit.id,
        seq=seq,
        kind="event",
        engine=engine,
        round=links.round,
        prev=links.last,
        prev_table=links.last_of_table,
        rules=pit.rule_set.seq if pit.rule_set else None,
        type=event.type,
        id=event.id,
        verdict=decision.verdict,
        code=decision.code,
        caused=len(decision.instructions) + (1 if decision.jackpot or decision.revision else 0),
        text=text.decode(),
    )
    # Set apart, since Python makes a call with over 15 keywords several times slower.
    entry.warning = decision.warning
    if pit.controls:
        entry.controls = pit.controls.seq
    if player:
        entry.prev_player = links.last_of_player.get(player)
    if origin:
        entry.key, entry.forwarded = origin.key, origin.forwarded
        entry.partition, entry.offset = origin.partition, origin.offset
        entry.arrived_ms = origin.arrived_ms
    return entry


def result_entries(
    pit: Pit,
    round: Round | None,
    links: RoundLinks,
    cause: EventEntry,
    event: Event,
    decision: Decision,
) -> list[ResultEntry]:
    """What follows the event's own entry."""
    if round is None:
        return [_jackpot_entry(pit, cause, event, decision.jackpot)] if decision.jackpot else []
    revision, entries = decision.revision, list[ResultEntry]()
    if revision:
        entries.append(_revision_entry(pit, round, cause, revision))
    for seq, paid in enumerate(decision.instructions, cause.seq + len(entries) + 1):
        entry = InstructionEntry(
            v=FORMAT_VERSION,
            pit=pit.id,
            seq=seq,
            kind="instruction",
            engine=cause.engine,
            round=round.id,
            prev=seq - 1,
            prev_table=cause.seq + 1 if revision else links.last_of_table,
            prev_player=links.last_of_player[paid.operator, paid.player] if revision else cause.seq,
            cause=cause.seq,
            instruction=paid,
        )
        entries.append(entry)
    return entries


def malformed_entry(
    pit: Pit, seq: int, engine: int, reason: str, kept: KeptRecord, origin: Origin
) -> MalformedEntry:
    try:
        text, not_text = None if kept.start is None else kept.start.decode(), None
    except UnicodeDecodeError:
        text, not_text = None, kept.start
    return MalformedEntry(
        v=FORMAT_VERSION,
        pit=pit.id,
        seq=seq,
        kind="event",
        engine=engine,
        round=None,
        rules=pit.rule_set.seq if pit.rule_set else None,
        controls=pit.controls.seq if pit.controls else None,
        type=None,
        id=None,
        verdict="refused",
        code="malformed",
        caused=0,
        reason=reason,
        text=text,
        base64=not_text,
        length=kept.length,
        sha256=kept.sha256,
        key=origin.key,
        partition=origin.partition,
        offset=origin.offset,
        arrived_ms=origin.arrived_ms,
        forwarded=origin.forwarded,
    )


def forward_entry(
    stray_ledger: str, seq: int, arrival: Arrival, to_pit: str, to_partition: int
) -> ForwardEntry:
    return ForwardEntry(
        v=FORMAT_VERSION,
        pit=stray_ledger,
        seq=seq,
        kind="forward",
        engine=1,
        partition=arrival.partition,
        offset=arrival.offset,
        arrived_ms=arrival.arrived_ms,
        to_pit=to_pit,
        to_partition=to_partition,
    )


def _jackpot_entry(pit: Pit, cause: EventEntry, event: Event, after: Jackpot) -> JackpotEntry:
    if event.type == "rules_published":
        rules, rules_seq = event.rules, cause.seq
    else:
        rules, rules_seq = pit.current_rule_set.rules, pit.current_rule_set.seq
    return JackpotEntry(
        v=FORMAT_VERSION,
        pit=pit.id,
        seq=cause.seq + 1,
        kind="jackpot",
        engine=cause.engine,
        round=None,
        prev=cause.seq,
        prev_table=cause.seq,
        cause=cause.seq,
        rules=rules_seq,
        currency=rules.base_currency,
        decimals=rules.currencies[rules.base_currency].decimals,
        before=figures_of(pit.jackpot),
        after=figures_of(after),
    )


def _revision_entry(pit: Pit, round: Round, cause: EventEntry, revision: Revision) -> RevisionEntry:
    return RevisionEntry(
        v=FORMAT_VERSION,
        pit=pit.id,
        seq=cause.seq + 1,
        kind="revision",
        engine=cause.engine,
        round=round.id,
        prev=cause.seq,
        prev_table=cause.seq,
        cause=cause.seq,
        revision=revision.number,
        action=revision.action,
        round_rules=round.rule_set.seq,
        rules=pit.current_rule_set.seq,
        seed=revision.bounds.seed,
        ceiling=revision.bounds.ceiling,
        players=revision.players,
        progressive_bets=revision.progressive_bets,
        awards={
            line: PaidAward(figure_of(award.meter), award.winners, award.share)
            for line, award in revision.awards.items()
        },
        before=figures_of(revision.before),
        after=figures_of(revision.after),
        movement=figures_of(revision.movement),
    )
