"""Replaying one round: decide each of its events again, and compare with what was recorded.

A round replays alone because its entries record what it took from the rest of the pit: the rule
sets and controls, the jackpot as it stood, and where each operator's instructions had got to.
Those are given here. Only an audit proves them.
"""

from dataclasses import dataclass
from functools import cached_property

from roundproof_engine.decision import Decision
from roundproof_engine.round import PlayerKey
from roundproof_ledger import entry_builder
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.errors import ResultsMissing
from roundproof_ledger.recorded import (
    ControlSets,
    RecordedEvent,
    RecordedRound,
    RuleSets,
    control_sets,
    recorded_events,
    rule_sets,
)
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.findings import Finding, differences, finding_of, mismatch
from roundproof_replay.rounds import one_player
from roundproof_replay.trust import Signed
from roundproof_schemas.entries import Entry, EventEntry, LinkedEntry, ResultEntry
from roundproof_schemas.errors import BadInput, BrokenInvariant, Tampered, Unfinished
from roundproof_schemas.events import player_of, round_of


@dataclass
class RoundRecord:
    """A round's entries, each already checked against its hash."""

    pit: str
    round: str
    entries: list[LinkedEntry]
    rule_sets: RuleSets
    control_sets: ControlSets
    as_of: int
    """The last entry that is known of: the ledger's, or the evidence's."""
    only: PlayerKey | None = None
    """Given where the other players' entries are left out."""
    signed: Signed | None = None
    is_evidence: bool = False
    controls_history: list[int] | None = None
    """The `seq` of all the pit's controls, newest first. Evidence does not show that."""

    @cached_property
    def events(self) -> list[RecordedEvent]:
        return list(recorded_events(self.entries))


def find_pit(store: Store, round_id: str, pit: str | None) -> Head:
    pits = store.pits_with_round(round_id, pit)
    if len(pits) > 1:
        raise BadInput(f"Round {round_id} is in the pits {', '.join(pits)}: choose one with --pit.")
    # A round records its own jackpot, so damage to the latest close must not hide the others.
    head = store.head_without_jackpot(pits[0]) if pits else None
    if head is None:
        raise BadInput(f"There is no round {round_id} in {f'pit {pit}' if pit else 'this ledger'}.")
    return head


def read_round(store: Store, head: Head, round_id: str) -> RoundRecord:
    return with_terms(store, head, round_id, store.round_entries(head, round_id))


def with_terms(store: Store, head: Head, round_id: str, entries: list[LinkedEntry]) -> RoundRecord:
    """With its rule sets and controls, so that it can be used after the store is closed."""
    history = list(store.controls_history(head))
    seqs = {*rules_named(entries), *controls_named(entries), *history[:1]}
    named = {seq: store.entry(head, seq) for seq in seqs}
    terms = rule_sets(named.__getitem__), control_sets(named.__getitem__)
    return RoundRecord(head.pit, round_id, entries, *terms, head.size, controls_history=history)


def rules_named(entries: list[LinkedEntry]) -> set[int]:
    return {entry.rules for entry in entries if isinstance(entry, EventEntry) and entry.rules}


def controls_named(entries: list[LinkedEntry]) -> set[int]:
    return {entry.controls for entry in entries if isinstance(entry, EventEntry) and entry.controls}


def recheck(record: RoundRecord) -> list[Finding]:
    """Stops at the first event that differs: what follows it would differ for no other reason."""
    state = RecordedRound(record.pit, record.round, record.rule_sets)
    try:
        for recorded in record.events:
            if findings := _recheck_event(state, recorded, record):
                return findings
            state.take(recorded)
    except (Tampered, Unfinished) as error:
        return [finding_of(error)]
    except BrokenInvariant as error:
        return [mismatch(recorded.entry, f"cannot be decided again: {str(error).rstrip('.')}")]
    return []


def _recheck_event(
    state: RecordedRound, recorded: RecordedEvent, record: RoundRecord
) -> list[Finding]:
    entry, results, event = recorded.entry, recorded.results, recorded.event
    if event.pit != record.pit or round_of(event) != record.round:
        return [mismatch(entry, "holds an event of another round")]
    if problem := _out_of_turn(entry, state, record.controls_history):
        return [mismatch(entry, problem)]
    controls = record.control_sets(entry.controls) if entry.controls else None
    state.start_at(recorded, one_player.counts_in(recorded) if record.only else None, controls)
    engine = ENGINES[entry.engine]
    decision = engine.decide(state.pit, state.round, event, entry.text.encode(), engine.parse)
    if record.only:
        decision = one_player.with_what_others_caused(state, recorded, decision)
    expected, caused = _written(state, recorded, decision)
    if record.only:
        one_player.allow_for_the_others(state, recorded, decision, expected, caused)
    pairs: list[tuple[Entry, Entry]] = [(entry, expected), *zip(results, caused, strict=False)]
    if findings := next(filter(None, (differences(*pair) for pair in pairs)), None):
        return findings
    if len(results) < len(caused) and recorded.last_seq == record.as_of:
        raise ResultsMissing(record.pit, record.as_of)
    if len(results) != len(caused):
        return [mismatch(entry, f"should cause {len(caused)} entries, not {len(results)}")]
    return []


def _out_of_turn(entry: EventEntry, state: RecordedRound, history: list[int] | None) -> str | None:
    """An entry could otherwise dodge the controls by naming older ones, or none."""
    if (entry.engine > 1) != (entry.controls is not None):
        return f"names engine {entry.engine}, and {'' if entry.controls else 'no '}controls"
    earlier = state.pit.controls.seq if state.pit.controls else 0
    in_force = next((seq for seq in history or () if seq < entry.seq), None)
    is_in_force = history is None or entry.controls == in_force
    if not (is_in_force and earlier <= (entry.controls or 0) < entry.seq):
        return "names other controls than can have been in force"
    return None


def _written(
    state: RecordedRound, recorded: RecordedEvent, decision: Decision
) -> tuple[EventEntry, list[ResultEntry]]:
    pit, links, was, event = state.pit, state.links, recorded.entry, recorded.event
    entry = entry_builder.event_entry(
        pit,
        links,
        was.seq,
        was.engine,
        event,
        player_of(event),
        was.text.encode(),
        decision,
        was.origin,
    )
    return entry, entry_builder.result_entries(pit, state.round, links, entry, event, decision)
