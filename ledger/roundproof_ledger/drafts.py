"""A decision, written out as entries. The worker seals these; replay compares them."""

from roundproof_engine import ENGINE_VERSION
from roundproof_engine.decide import Decision
from roundproof_engine.jackpot import Jackpot
from roundproof_engine.pit import Pit
from roundproof_engine.revisions import Revision
from roundproof_ledger.seals import Entry, figure_of, figures_of
from roundproof_ledger.trail import Trail, player_of
from roundproof_schemas.entries import FORMAT_VERSION
from roundproof_schemas.events import Event, RulesPublished

ORIGIN_FIELDS = ("key", "partition", "offset", "arrived_ms", "forwarded")
"""Where a record came from, as opposed to what was made of it."""


def start(pit: str, seq: int, kind: str) -> Entry:
    return {"v": FORMAT_VERSION, "pit": pit, "seq": seq, "kind": kind, "engine": ENGINE_VERSION}


def of_event(trail: Trail, seq: int, event: Event, text: bytes, decision: Decision) -> Entry:
    pit = trail.pit
    entry: Entry = {
        "v": FORMAT_VERSION,
        "pit": pit.id,
        "seq": seq,
        "kind": "event",
        "engine": ENGINE_VERSION,
        "round": trail.round.id or None,
        "prev": trail.last,
        "prev_table": trail.last_of_table,
    }
    if player := player_of(event):
        entry["prev_player"] = trail.last_of_player.get(player)
    verdict, code, warning, jackpot, revision, instructions = decision
    entry["rules"] = pit.terms and pit.terms.seq
    entry["type"] = event.type
    entry["id"] = event.id
    entry["verdict"] = verdict
    entry["code"] = code
    entry["caused"] = len(instructions) + bool(jackpot or revision)
    if warning:
        entry["warning"] = warning
    entry["text"] = text.decode()
    return entry


def of_results(trail: Trail, cause: int, event: Event, decision: Decision) -> list[Entry]:
    """What follows the event's own entry, which has the `seq` `cause`."""
    if decision.jackpot:
        return [_of_jackpot(trail, cause, event, decision.jackpot)]
    entries = [_of_revision(trail, cause, decision.revision)] if decision.revision else []
    prev_table = cause + 1 if decision.revision else trail.last_of_table
    for seq, instruction in enumerate(decision.instructions, cause + len(entries) + 1):
        entry = _linked(trail, seq, "instruction", prev_table)
        player = instruction["operator"], instruction["player"]
        entry["prev_player"] = trail.last_of_player[player] if decision.revision else cause
        entry["cause"] = cause
        entry["instruction"] = instruction
        entries.append(entry)
    return entries


def of_malformed(pit: Pit, seq: int, reason: str, kept: Entry) -> Entry:
    """It counts for nothing, so it belongs to no round and has no links."""
    return start(pit.id, seq, "event") | {
        "round": None,
        "rules": pit.terms and pit.terms.seq,
        "type": None,
        "id": None,
        "verdict": "refused",
        "code": "malformed",
        "caused": 0,
        "reason": reason,
        **kept,
    }


def origin_in(entry: Entry) -> Entry:
    if "offset" not in entry:
        return {}
    return {name: entry[name] for name in ORIGIN_FIELDS if name in entry}


def _linked(trail: Trail, seq: int, kind: str, prev_table: int | None) -> Entry:
    entry = start(trail.pit.id, seq, kind)
    entry["round"] = trail.round.id or None
    entry["prev"] = seq - 1
    entry["prev_table"] = prev_table
    return entry


def _of_jackpot(trail: Trail, cause: int, event: Event, after: Jackpot) -> Entry:
    if type(event) is RulesPublished:
        rules, rules_seq = event.rules, cause
    else:
        rules, rules_seq = trail.pit.current_terms.rules, trail.pit.current_terms.seq
    return _linked(trail, cause + 1, "jackpot", cause) | {
        "cause": cause,
        "rules": rules_seq,
        "currency": rules.base_currency,
        "decimals": rules.currencies[rules.base_currency].decimals,
        "before": figures_of(trail.pit.jackpot),
        "after": figures_of(after),
    }


def _of_revision(trail: Trail, cause: int, revision: Revision) -> Entry:
    pit = trail.pit
    return _linked(trail, cause + 1, "revision", cause) | {
        "cause": cause,
        "revision": revision.number,
        "action": revision.action,
        "round_rules": trail.round.terms.seq,
        "rules": pit.current_terms.seq,
        **pit.bounds._asdict(),
        "players": revision.players,
        "progressive_bets": revision.progressive_bets,
        "awards": {
            line: award._asdict() | {"meter": figure_of(award.meter)}
            for line, award in revision.awards.items()
        },
        "before": figures_of(pit.jackpot),
        "after": figures_of(revision.jackpot),
        "movement": figures_of(revision.movement),
    }
