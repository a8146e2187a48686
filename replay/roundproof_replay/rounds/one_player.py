"""Deciding a round again when only one player's entries, and the table's, can be seen.

A few things depend on the other players, and are taken from the record: the counts in a revision,
a mis-scan warning, and the refusals below. Everything else is decided as usual.
"""

from msgspec import structs

from roundproof_engine.controls.authority import is_authorised
from roundproof_engine.decision import Decision
from roundproof_engine.round import RoundCounts
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.recorded import RecordedEvent, RecordedRound
from roundproof_schemas.entries import EventEntry, ResultEntry
from roundproof_schemas.events import BetPlaced, CardsDealt, Event


def counts_in(recorded: RecordedEvent) -> RoundCounts | None:
    if revision := recorded.revision:
        winners = {line: award.winners for line, award in revision.awards.items()}
        return RoundCounts(revision.players, revision.progressive_bets, winners)
    return None


def with_what_others_caused(
    state: RecordedRound, recorded: RecordedEvent, alone: Decision
) -> Decision:
    """`alone` is what the engine decides with nobody else in the round."""
    entry, event = recorded.entry, recorded.event
    if entry.verdict == "refused" and entry.code and entry.code in _others_can_cause(event):
        return ENGINES[entry.engine].refuse(state.pit, state.round, event, entry.code)
    # The id is another player's, so this repeats an event that never became known.
    is_no_duplicate = alone.verdict == "duplicate" and alone.code == "id_conflict"
    controls = state.pit.controls
    if is_no_duplicate and controls and not is_authorised(controls, state.round, event):
        return Decision("refused", "not_authorised")
    return structs.replace(alone, warning=entry.warning)


def allow_for_the_others(
    state: RecordedRound,
    recorded: RecordedEvent,
    decision: Decision,
    expected: EventEntry,
    caused: list[ResultEntry],
) -> None:
    """Their entries lie among these, and so move some links and places."""
    entry = recorded.entry
    if entry.prev is not None and (state.links.last or 0) <= entry.prev < entry.seq:
        expected.prev = entry.prev
    if decision.revision:
        expected.caused = 1 + decision.revision.players
        for instruction, result in zip(caused[1:], recorded.results[1:], strict=False):
            if result.seq <= entry.seq + expected.caused:
                instruction.seq, instruction.prev = result.seq, result.seq - 1


def _others_can_cause(event: Event) -> tuple[str, ...]:
    if isinstance(event, BetPlaced) and event.bet == "ante":
        return "id_conflict", "seat_taken", "round_full"
    if isinstance(event, CardsDealt) and event.to == "flop":
        return "id_conflict", "too_early"
    if event.type in ("round_closed", "cards_corrected"):
        return "id_conflict", "cards_missing", "duplicate_card"
    return ("id_conflict",)
