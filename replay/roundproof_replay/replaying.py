"""`replay`, from a source to a verdict."""

from dataclasses import asdict, dataclass, field
from typing import Any

from roundproof_ledger.sources import Source, reading
from roundproof_replay.findings import Finding, Outcome, finding_of, verdict_of
from roundproof_replay.rounds import Record, find_pit, read_round, recheck
from roundproof_replay.wording import Words
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.wallet import Instruction


@dataclass(slots=True)
class Replay:
    """What replaying one round found."""

    round: str
    pit: str | None = None
    findings: list[Finding] = field(default_factory=list)
    _record: Record | None = field(default=None, repr=False)

    @property
    def verdict(self) -> Outcome:
        return verdict_of(self.findings)

    @property
    def instructions(self) -> list[Instruction]:
        """The round's wallet instructions, if it is verified."""
        return [Instruction.model_validate(each) for each in _instructions(self)]


def replay_round(source: Source, round_id: str, pit: str | None = None) -> Replay:
    try:
        with reading(source, pit) as store:
            head = find_pit(store, round_id, pit)
            pit = head.pit.id
            record = read_round(store, head, round_id)
    except (Tampered, Unfinished) as error:
        return Replay(round_id, pit, [finding_of(error)])
    return Replay(round_id, pit, recheck(record), record)


def record_of(replay: Replay) -> Record | None:
    return replay._record


def scope_of(replay: Replay, say: Words) -> list[str]:
    """What a `verified` proves, and what it does not."""
    record = replay._record
    if record is None or replay.findings:
        return []
    return [
        say("scope.replayed", entries=len(record.entries), as_of=record.as_of, pit=record.pit),
        say("scope.self_consistent"),
        say("scope.only_audit"),
        say("scope.scanner"),
    ]


def as_json(replay: Replay) -> dict[str, Any]:
    record = replay._record
    return {
        "verdict": replay.verdict,
        "pit": replay.pit,
        "round": replay.round,
        "as_of": record and record.as_of,
        "entries": len(record.entries) if record else 0,
        "findings": [asdict(finding) for finding in replay.findings],
        "scope": scope_of(replay, Words()),
        "instructions": _instructions(replay),
    }


def _instructions(replay: Replay) -> list[dict[str, Any]]:
    entries = replay._record.entries if replay._record and not replay.findings else []
    return [entry["instruction"] for entry in entries if entry["kind"] == "instruction"]
