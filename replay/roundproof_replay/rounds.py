"""Replaying one round: decide each of its events again, and compare with what was recorded.

A round replays alone because its entries record what it took from the rest of the pit: the rule
sets, the jackpot as it stood, and where each operator's instructions had got to. Those are given
here. Only an audit proves them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from roundproof_engine.pit import Pit
from roundproof_ledger import drafts
from roundproof_ledger.head import Head
from roundproof_ledger.rule_sets import rule_sets
from roundproof_ledger.seals import Entry, expecting_shape, jackpot_in
from roundproof_ledger.store import Store
from roundproof_ledger.trail import RuleSets, Trail, round_of
from roundproof_replay.findings import (
    Finding,
    differences,
    finding_of,
    mismatch,
    results_are_missing,
)
from roundproof_schemas.errors import (
    BadInput,
    BrokenInvariant,
    MalformedEvent,
    Tampered,
    Unfinished,
)
from roundproof_schemas.parsing import parse_event


@dataclass(slots=True)
class Record:
    """A round's entries, each already checked against its hash."""

    pit: str
    round: str
    entries: list[Entry]
    rule_sets: RuleSets
    as_of: int
    """The size of the pit's ledger when they were read."""
    rule_entries: dict[int, Entry] = field(default_factory=dict)


def find_pit(store: Store, round_id: str, pit: str | None) -> Head:
    pits = store.pits_with_round(round_id, pit)
    if len(pits) > 1:
        raise BadInput(f"Round {round_id} is in the pits {', '.join(pits)}: choose one with --pit.")
    head = store.head(pits[0]) if pits else None
    if head is None:
        raise BadInput(f"There is no round {round_id} in {f'pit {pit}' if pit else 'this ledger'}.")
    return head


def read_round(store: Store, head: Head, round_id: str) -> Record:
    """With its rule sets, so that it can be used after the store is closed."""
    entries = store.trail(head, round_id)
    with expecting_shape(head.pit.id, entries[-1]["seq"]):
        named = {entry["rules"] for entry in entries if entry["kind"] == "event"} - {None}
        rules = {seq: store.entry(head, int(seq)) for seq in sorted(named)}
    return Record(head.pit.id, round_id, entries, rule_sets(rules.__getitem__), head.size, rules)


def events_with_results(entries: list[Entry]) -> Iterator[tuple[Entry, list[Entry]]]:
    starts = [at for at, entry in enumerate(entries) if at == 0 or entry["kind"] == "event"]
    for start, end in zip(starts, [*starts[1:], len(entries)], strict=False):
        yield entries[start], entries[start + 1 : end]


def recheck(record: Record) -> list[Finding]:
    """Stops at the first event that differs: what follows it would differ for no other reason."""
    trail = Trail(Pit(record.pit), record.round, record.rule_sets)
    for entry, results in events_with_results(record.entries):
        try:
            with expecting_shape(record.pit, entry["seq"]):
                findings = _recheck_event(trail, entry, results, record.as_of)
        except (Tampered, Unfinished) as error:
            return [finding_of(error)]
        except (MalformedEvent, BrokenInvariant) as error:
            return [mismatch(entry, f"cannot be decided again: {str(error).rstrip('.')}")]
        if findings:
            return findings
    return []


def _recheck_event(trail: Trail, entry: Entry, results: list[Entry], as_of: int) -> list[Finding]:
    text = entry["text"].encode()
    event = parse_event(text)
    if event.pit != trail.pit.id or round_of(event) != trail.round.id:
        return [mismatch(entry, "holds an event of another round")]
    set_the_scene(trail, entry, results)
    decision = trail.decide(event, text)
    drafted = drafts.of_event(trail, entry["seq"], event, text, decision) | drafts.origin_in(entry)
    expected = [drafted, *drafts.of_results(trail, entry["seq"], event, decision)]
    pairs = zip([entry, *results], expected, strict=False)
    if findings := next(filter(None, (differences(*pair) for pair in pairs)), None):
        return findings
    if len(results) != entry["caused"]:
        last = (results or [entry])[-1]
        if last["seq"] == as_of and len(results) < entry["caused"]:
            return [results_are_missing(trail.pit.id, as_of)]
        return [mismatch(entry, f"should cause {entry['caused']} entries, not {len(results)}")]
    trail.take_event(entry, event, text)
    for result in results:
        trail.take_result(result)
    return []


def set_the_scene(trail: Trail, entry: Entry, results: list[Entry]) -> None:
    """Put the pit as the record says that this event found it."""
    pit = trail.pit
    pit.terms = trail.rule_sets(entry["rules"]) if entry["rules"] else None
    for result in reversed(results):
        if result["kind"] == "revision":
            pit.jackpot = jackpot_in(result["before"])
        else:
            pit.wallet_seq[result["instruction"]["operator"]] = result["instruction"]["seq"] - 1
