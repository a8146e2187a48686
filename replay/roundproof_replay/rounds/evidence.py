"""One round's evidence: its entries, rules and controls, their inclusion proofs and a checkpoint.

docs/reference/evidence-format.md gives the file in full.
"""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import jiter
from pydantic import Field, StrictStr, ValidationError, model_validator

from roundproof_engine.round import PlayerKey
from roundproof_ledger.codec import checked_entry, checked_leaf, encode, salt_of
from roundproof_ledger.files.text import read_small
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.recorded import control_sets, owner_of, recorded_events, rule_sets
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.findings import finding_of
from roundproof_replay.rounds.cuts import recheck_evidence
from roundproof_replay.rounds.record import RoundRecord, controls_named, read_round, rules_named
from roundproof_replay.rounds.replay import Replay, check_inclusion
from roundproof_replay.trust import Trust
from roundproof_schemas.entries import Entry, EventEntry, LinkedEntry
from roundproof_schemas.errors import BadInput, Tampered, Unfinished
from roundproof_schemas.fields import Strict
from roundproof_schemas.signed.keys import exact_base64
from roundproof_schemas.validation_errors import about_field, most_telling

FORMAT = "roundproof-evidence"
NEWEST_VERSION = 2
"""It adds `controls`. A round that names none is still written as version 1."""
MAX_EVIDENCE_BYTES = 512 << 20
_Seq = Annotated[int, Field(strict=True, ge=1, lt=2**63)]


class _Proved(Strict):
    seq: _Seq
    text: StrictStr
    salt: StrictStr
    proof: Annotated[list[StrictStr], Field(max_length=63)]


class _Player(Strict):
    operator: StrictStr
    player: StrictStr


class _File(Strict):
    format: Literal["roundproof-evidence"]
    v: Annotated[int, Field(strict=True, ge=1, le=NEWEST_VERSION)]
    pit: StrictStr
    round: StrictStr
    player: _Player | None
    last: _Seq
    checkpoint: StrictStr
    rules: list[_Proved]
    controls: list[_Proved] = Field(default_factory=list)
    entries: Annotated[list[_Proved], Field(min_length=1)]

    @model_validator(mode="after")
    def _fits_its_version(self) -> Self:
        if (self.v == 2) != ("controls" in self.model_fields_set):
            raise ValueError("controls: should be given in version 2, and only then")
        return self


class Evidence(NamedTuple):
    chunks: Iterator[bytes]
    entries: int
    left_out: int
    """Entries of the round that are later than the checkpoint."""


def gather(
    store: Store, head: Head, round_id: str, checkpoint: Checkpoint, only: PlayerKey | None
) -> Evidence:
    """`chunks` must be read while the store is open."""
    if checkpoint.pit != head.pit:
        raise BadInput(f"That checkpoint is for pit {checkpoint.pit}, not {head.pit}.")
    record = read_round(store, head, round_id)
    shown = [entry for entry in record.entries if not only or owner_of(entry) in (None, only)]
    if only and not any(owner_of(entry) for entry in shown):
        raise BadInput(f"Round {round_id} has nothing of the player {'/'.join(only)}.")
    covered: list[LinkedEntry] = [
        each
        for recorded in recorded_events(shown)
        if recorded.entry.seq + recorded.entry.caused <= checkpoint.size
        for each in (recorded.entry, *recorded.results)
    ]
    if not any(owner_of(entry) == only for entry in covered) if only else not covered:
        raise Unfinished(f"The checkpoint is older than round {round_id}: take a newer one.")
    rules, controls = sorted(rules_named(covered)), sorted(controls_named(covered))
    seqs = [entry.seq for entry in covered]
    check_inclusion(store, head, rules + controls + seqs, checkpoint)
    claims: dict[str, object] = {"format": FORMAT, "v": 2 if controls else 1}
    claims |= {"pit": head.pit, "round": round_id}
    claims |= {"player": only and {"operator": only[0], "player": only[1]}, "last": seqs[-1]}
    claims["checkpoint"] = checkpoint.note
    lists = {"rules": rules, **({"controls": controls} if controls else {}), "entries": seqs}
    chunks = _chunks(store, head, checkpoint.size, claims, lists)
    return Evidence(chunks, len(covered), len(shown) - len(covered))


def _chunks(
    store: Store, head: Head, size: int, claims: dict[str, object], lists: dict[str, list[int]]
) -> Iterator[bytes]:
    """A claim on each line and an entry on three, so that it can be read without a tool."""
    tree = Tree(store, head.pit)
    yield b"{\n" + b",\n".join(b' "%b": %b' % (k.encode(), encode(v)) for k, v in claims.items())
    for name, seqs in lists.items():
        yield b',\n "%b": [' % name.encode()
        for seq in seqs:
            yield b'%b\n  {"seq": %d,\n   "text": %b,\n   "salt": "%b", "proof": %b}' % (
                b"," * (seq != seqs[0]),
                seq,
                encode(store.data(head.pit, seq).decode()),
                b64encode(salt_of(head.secret, seq)),
                encode(tree.proof(seq, size)),
            )
        yield b"\n ]"
    yield b"\n}\n"


def verify(path: Path, trust: Trust) -> Replay:
    replay = Replay("?")
    try:
        file = _read(path)
        replay.round, replay.pit = file.round, file.pit
        try:
            checkpoint = Checkpoint.parse(file.checkpoint)
        except ValueError as error:
            raise Tampered(None, None, f"The checkpoint is damaged: {error}.") from None
        signed = trust.believe(checkpoint)
        if checkpoint.pit != file.pit:
            raise Tampered(None, None, f"The checkpoint is for pit {checkpoint.pit}.")
        record = _record(file, checkpoint)
    except (Tampered, Unfinished) as error:
        replay.findings.append(finding_of(error))
        return replay
    record.signed, record.is_evidence = signed, True
    return Replay(file.round, file.pit, recheck_evidence(record), record)


def _read(path: Path) -> _File:
    if path.is_file() and path.stat().st_size > 16 << 20:
        with path.open("rb") as stream:  # So that a huge file of something else costs nothing.
            if FORMAT.encode() not in stream.read(1 << 16).replace(b"\0", b""):
                raise BadInput(f"{path} is not an evidence file.")
    data = read_small(path, MAX_EVIDENCE_BYTES).encode()
    try:
        fields = jiter.from_json(data, catch_duplicate_keys=True, allow_inf_nan=False)
        is_ours = isinstance(fields, dict) and fields.get("format") == FORMAT
        if is_ours and type(fields.get("v")) is int and fields["v"] > NEWEST_VERSION:
            raise Unfinished(f"{path} is evidence of a newer format: upgrade Roundproof.")
        if is_ours and type(fields.get("v")) is not int:
            raise ValueError(f"v: should be a whole number, 1 to {NEWEST_VERSION}")
        return _File.model_validate(fields if is_ours else {"format": None})
    except ValidationError as error:
        first = most_telling(error.errors(include_url=False))
        cause = str(about_field(first, first["loc"], _File.model_fields)).rstrip("?")
    except ValueError as error:
        if "EOF while" in str(error) and FORMAT.encode() in data:
            raise Unfinished(f"{path} is cut short: {error}.") from None
        cause = "it is nested too deeply" if "recursion" in str(error) else str(error)
    raise BadInput(f"{path} is not an evidence file: {cause}.")


def _record(file: _File, checkpoint: Checkpoint) -> RoundRecord:
    rules = {proved.seq: _checked(proved, checkpoint) for proved in file.rules}
    controls = {proved.seq: _checked(proved, checkpoint) for proved in file.controls}
    entries = [_of_round(_checked(proved, checkpoint), file.round) for proved in file.entries]
    only = (file.player.operator, file.player.player) if file.player else None
    seqs = [proved.seq for proved in file.entries]
    if seqs != sorted(set(seqs)):
        raise Tampered(None, None, "The entries are not in the ledger's order.")
    if seqs[-1] != file.last:
        raise Unfinished(f"The evidence should end at entry {file.last}, and ends at {seqs[-1]}.")
    if [proved.seq for proved in file.rules] != sorted(rules_named(entries)):
        raise Unfinished("The evidence does not hold exactly the rule sets that it names.")
    if [proved.seq for proved in file.controls] != sorted(controls_named(entries)):
        raise Unfinished("The evidence does not hold exactly the controls that it names.")
    if only and {owner_of(entry) for entry in entries} - {None} != {only}:
        raise Tampered(None, None, f"The evidence is not of the player {'/'.join(only)} alone.")
    _check_links(entries, ("prev_table", "prev_player") if only else ("prev",))
    if not isinstance(entries[0], EventEntry):
        raise Tampered(file.pit, seqs[0], "starts the round, and is no event")
    terms = rule_sets(rules.__getitem__), control_sets(controls.__getitem__)
    return RoundRecord(file.pit, file.round, entries, *terms, file.last, only=only)


def _of_round(entry: Entry, round_id: str) -> LinkedEntry:
    if not isinstance(entry, LinkedEntry) or entry.round != round_id:
        raise Tampered(entry.pit, entry.seq, f"is not of round {round_id}")
    return entry


def _checked(proved: _Proved, checkpoint: Checkpoint) -> Entry:
    pit, seq, data = checkpoint.pit, proved.seq, proved.text.encode()
    try:
        salt, proof = exact_base64(proved.salt), [exact_base64(each) for each in proved.proof]
    except ValueError:
        raise Tampered(pit, seq, "has a damaged salt or proof") from None
    leaf = checked_leaf(data, salt, pit, seq)
    if len(salt) != 32:  # With any other, bytes could be moved between it and the text.
        raise Tampered(pit, seq, "is not in the ledger that was signed")
    checkpoint.check_inclusion(seq, leaf, proof)
    return checked_entry(data, salt, pit, seq)


def _check_links(entries: list[LinkedEntry], links: tuple[str, ...]) -> None:
    present = {None, *(entry.seq for entry in entries)}
    for entry in entries:
        for link in links:
            if (earlier := getattr(entry, link, None) or None) not in present:
                raise Unfinished(f"Entry {earlier} is left out, though {entry.seq} links to it.")
