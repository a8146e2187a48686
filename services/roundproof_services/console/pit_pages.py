"""A pit's jackpot, with its awards and adjustments, and its rule sets."""

from roundproof_analysis.rule_diffs import rule_changes
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, event_in
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.searches import seqs_before
from roundproof_replay.signers import in_words, signers_of
from roundproof_replay.wording import Words
from roundproof_schemas.entries import Entry, EventEntry
from roundproof_schemas.events import APPROVED_TYPES, RulesPublished
from roundproof_services.console.chart import meter_chart, movement_at
from roundproof_services.console.visit import Page, Visit

PAGE = 25


def jackpot(visit: Visit) -> Page:
    store, head = visit.store, visit.head
    seqs = seqs_before(
        store, head.pit, "jackpot", visit.number("before") or head.size + 1, PAGE + 1
    )
    reader, moves = (
        PitReader(store, head.pit),
        [movement_at(store, head, seq) for seq in seqs[:PAGE]],
    )
    values = {
        "pit": head.pit,
        "meter": store.meter(head),
        "chart": meter_chart(store, head),
        "moves": [
            (entry, cause, _approval_at(reader, entry.cause, visit.say)) for entry, cause in moves
        ],
        "older": seqs[PAGE - 1] if seqs[PAGE:] else None,
    }
    return Page("jackpot.html", values)


def rules(visit: Visit) -> Page:
    store, head = visit.store, visit.head
    seqs = seqs_before(store, head.pit, "rules", visit.number("before") or head.size + 1, PAGE + 1)
    published = [_publication_in(store.entry(head, seq)) for seq in seqs]
    earlier = [*(event.rules for event in published[1:]), None]
    reader = PitReader(store, head.pit)
    sets = [
        (seq, event, _approval_at(reader, seq, visit.say), rule_changes(before, event.rules))
        for seq, event, before in zip(seqs[:PAGE], published, earlier, strict=False)
    ]
    older = seqs[PAGE - 1] if seqs[PAGE:] else None
    return Page("rules.html", {"pit": head.pit, "sets": sets, "older": older})


def _approval_at(reader: PitReader, seq: int, say: Words) -> str | None:
    entry = reader.entry_at(seq)
    if not isinstance(entry, EventEntry) or entry.type not in APPROVED_TYPES:
        return None
    recorded = RecordedEvent(entry)
    return in_words(signers_of(recorded, reader.control_set_at), recorded.event, say)


def _publication_in(entry: Entry) -> RulesPublished:
    event = event_in(entry)
    if not isinstance(event, RulesPublished):
        raise MisshapenEntry(entry.pit, entry.seq, "it does not publish rules")
    return event
