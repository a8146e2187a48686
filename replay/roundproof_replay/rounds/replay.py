"""`replay`, from a source to a verdict."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from msgspec import to_builtins

from roundproof_ledger.codec import leaf_in
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.recorded import opening_in
from roundproof_ledger.sources import Source, Strays, reading
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.findings import CheckVerdict, Finding, finding_of, verdict_of
from roundproof_replay.holds import HoldAccounts
from roundproof_replay.rounds.cuts import ends_early, whole_until
from roundproof_replay.rounds.record import (
    RoundRecord,
    controls_named,
    find_pit,
    read_round,
    recheck,
    rules_named,
)
from roundproof_replay.rounds.salvage import Salvage, salvage
from roundproof_replay.signers import is_signable, signers_of
from roundproof_replay.trust import Trust
from roundproof_replay.view.records import view_of
from roundproof_replay.witnessed import sightings, witnessed_by
from roundproof_replay.wording import Words
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.views import RoundView
from roundproof_schemas.wallet import Instruction


@dataclass(slots=True)
class Replay:
    """What replaying one round found."""

    round: str
    pit: str | None = None
    findings: list[Finding] = field(default_factory=list)
    _record: RoundRecord | None = field(default=None, repr=False)
    _strays: Strays | None = field(default=None, repr=False, compare=False)
    _salvage: Salvage | None = field(default=None, repr=False, compare=False)

    @property
    def verdict(self) -> CheckVerdict:
        return verdict_of(self.findings)

    @property
    def instructions(self) -> list[Instruction]:
        """The round's wallet instructions, if it is verified."""
        return [Instruction.model_validate(each) for each in _instructions(self)]

    @property
    def view(self) -> RoundView | None:
        """The round's facts, if it is verified."""
        return view_of(self._record) if self._record and not self.findings else None


def replay_round(
    source: Source, round_id: str, pit: str | None = None, trust: Trust | None = None
) -> Replay:
    strays = Strays(round_id)
    try:
        with reading(source, pit, strays) as store:
            if strays.first and not store.pits_with_round(round_id, pit):
                raise strays.first
            replay = replay_in(store, find_pit(store, round_id, pit), round_id, trust)
            replay._strays = strays
            return replay
    except (Tampered, Unfinished) as error:
        return Replay(round_id, pit, [finding_of(error)])


def replay_in(
    store: Store, head: Head, round_id: str, trust: Trust | None = None, *, prove_terms: bool = True
) -> Replay:
    """Without `prove_terms`, its rules and controls are checked only against their own hashes."""
    try:
        record = read_round(store, head, round_id)
        terms = [*rules_named(record.entries), *controls_named(record.entries)]
        seqs = [*(terms if prove_terms else ()), *(entry.seq for entry in record.entries)]
        for signed in trust.signed_for(store, record.pit) if trust else ():
            check_inclusion(store, head, seqs, signed.checkpoint)
            record.signed = signed
        if trust and not any(each.pit == record.pit for each in trust.checkpoints):
            _check_signer_of_location(store, record.pit, trust)
        if record.signed and record.signed.checkpoint.size < record.entries[0].seq:
            which = " that has the policy's quorum" if trust and trust.policy else ""
            raise Unfinished(
                f"Round {round_id} is later than the checkpoint{which}, so it is not covered."
            )
    except Unfinished as error:
        return Replay(round_id, head.pit, [finding_of(error)])
    except Tampered as error:
        left = salvage(store, head, round_id, lambda seqs: _unproved(store, head, trust, seqs))
        return Replay(round_id, head.pit, [finding_of(error)], _salvage=left)
    findings = recheck(record)
    if trust and trust.policy and not findings and _goes_on_uncovered(record):
        problem = f"Round {round_id} goes on after the checkpoint that has the policy's quorum."
        return Replay(round_id, head.pit, [Finding("incomplete", problem)])
    return Replay(round_id, head.pit, findings, record)


def _goes_on_uncovered(record: RoundRecord) -> bool:
    """The key's holder could have written that part again. A mere retry changes nothing."""
    size = record.signed.checkpoint.size if record.signed else 0
    events = (each.entry for each in record.events)
    uncovered = (each for each in events if each.seq + each.caused > size)
    return any(each.verdict == "accepted" or each.caused for each in uncovered)


def _check_signer_of_location(store: Store, pit: str, trust: Trust) -> None:
    """Anybody can copy a checkpoint into a manifest, beside an index that hides a later void."""
    if not store.has_every_round and (older := store.volumes_of(pit)):
        from roundproof_ledger.volumes.documents import check_trusted  # Files never need it.

        check_trusted(older.manifest, trust.keys, older.url)


def _unproved(store: Store, head: Head, trust: Trust | None, seqs: list[int]) -> set[int]:
    tree, failed = Tree(store, head.pit), set()
    try:
        for checkpoint, *_ in trust.signed_for(store, head.pit) if trust else ():
            checkpoint.check_root(tree, head.size)
            for seq in (seq for seq in seqs if seq <= checkpoint.size):
                leaf = leaf_in(store.data(head.pit, seq))
                try:
                    checkpoint.check_inclusion(seq, leaf, tree.proof(seq, checkpoint.size))
                except Tampered:
                    failed.add(seq)
    except (Tampered, Unfinished):
        return set(seqs)
    return failed


def check_inclusion(store: Store, head: Head, seqs: list[int], checkpoint: Checkpoint) -> None:
    """Those that the checkpoint covers must be in it. Each already matches its own hash."""
    tree, size = Tree(store, head.pit), checkpoint.size
    store.data(head.pit, head.size)  # The size must be real. Damage to that entry is its round's.
    checkpoint.check_root(tree, head.size)
    for seq in (seq for seq in seqs if seq <= size):
        leaf = leaf_in(store.data(head.pit, seq))
        checkpoint.check_inclusion(seq, leaf, tree.proof(seq, size))


def record_of(replay: Replay) -> RoundRecord | None:
    return replay._record


def salvage_of(replay: Replay) -> Salvage | None:
    """Of a replay that failed, if its entries can be read."""
    if replay._salvage is None and replay._record and replay.findings:
        replay._salvage = Salvage(replay._record, replay.findings)
    return replay._salvage


def notice_of(replay: Replay, say: Words) -> str | None:
    """What must be read before anything else in evidence that ends early."""
    record = replay._record
    if record is None or not ends_early(record):
        return None
    if record.only:
        return say("early.player", player="/".join(record.only), last=whole_until(record))
    return say("early.round", last=record.as_of)


def scope_of(replay: Replay, say: Words) -> list[str]:
    """What a `verified` proves, and what it does not."""
    record = replay._record
    if record is None or replay.findings:
        return []
    checked = "scope.shown" if record.is_evidence else "scope.replayed"
    lines = [say(checked, entries=len(record.entries), as_of=record.as_of, pit=record.pit)]
    if record.signed:
        checkpoint, signer, cosignatures = record.signed
        lines.append(say("scope.round_signed", signer=signer, size=checkpoint.size))
        lines += sightings(cosignatures, say)
        if count := not_covered(record):
            lines.append(say("scope.not_covered", count=count, pit=record.pit))
    else:
        lines.append(say("scope.self_consistent"))
    if record.only:
        last = whole_until(record)
        lines.append(say("scope.one_player", player="/".join(record.only), last=last))
    if replay._strays and replay._strays.first:
        lines.append(say("scope.strays", count=replay._strays.count, first=replay._strays.first))
    limit = "scope.no_later" if record.is_evidence else "scope.only_audit"
    lines.append(say(limit))
    if controls_named(record.entries):
        lines.append(say("scope.controls"))
    return [*lines, say("scope.scanner")]


def not_covered(record: RoundRecord) -> int:
    size = record.signed.checkpoint.size if record.signed else 0
    return sum(entry.seq > size for entry in record.entries)


def as_json(replay: Replay) -> dict[str, Any]:
    record, say = replay._record, Words()
    notice = notice_of(replay, say)
    return {
        "verdict": replay.verdict,
        "ends_early": record and ends_early(record),
        "pit": replay.pit,
        "round": replay.round,
        "as_of": record and record.as_of,
        "entries": len(record.entries) if record else 0,
        "signed_by": record.signed.signer if record and record.signed else None,
        **witnessed_by(record.signed.cosignatures if record and record.signed else ()),
        "not_covered": not_covered(record) if record else None,
        "findings": [asdict(finding) for finding in replay.findings],
        "scope": [*filter(None, [notice]), *scope_of(replay, say)],
        "instructions": _instructions(replay),
        "view": view.model_dump(mode="json") if (view := replay.view) else None,
        "signatures": list(_signatures(record)) if record and not replay.findings else [],
        "holds": list(_holds(record)) if record and not replay.findings else [],
    }


def _instructions(replay: Replay) -> list[dict[str, Any]]:
    events = replay._record.events if replay._record and not replay.findings else []
    return [to_builtins(paid) for recorded in events for paid in recorded.instructions]


def _signatures(record: RoundRecord) -> Iterator[dict[str, Any]]:
    """Of each approval and close, refused ones too."""
    table = None
    for recorded in record.events:
        entry = recorded.entry
        if entry.type == "round_opened" and entry.verdict == "accepted":
            table = opening_in(entry).table
        elif is_signable(recorded):
            fields = {name: getattr(entry, name) for name in ("seq", "type", "verdict", "code")}
            signers = signers_of(recorded, record.control_sets, table)
            yield fields | {"controls": entry.controls} | signers._asdict()


def _holds(record: RoundRecord) -> Iterator[dict[str, Any]]:
    accounts = HoldAccounts()
    for recorded in record.events:
        accounts.take(recorded)
    for account in accounts.by_id.values():
        names = "of", "operator", "player", "currency", "status"
        fields = {name: getattr(account, name) for name in names}
        yield {"hold": account.id} | fields | account.balance._asdict()
