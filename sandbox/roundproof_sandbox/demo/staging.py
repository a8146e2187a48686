"""Running the demo: into a ledger file directly, or through a broker and a worker."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from roundproof_analysis.controls.holds import holds_in
from roundproof_ledger.embedded import settle_events
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import FileSource, reading
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.audit import audit_store
from roundproof_replay.checkpoints import evidence_of, sign
from roundproof_replay.rounds.evidence import verify
from roundproof_replay.rounds.replay import Replay, replay_round
from roundproof_replay.story.html import round_page
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_sandbox.demo.evening import PIT, SHOWCASE, evening
from roundproof_sandbox.demo.salon import JACKPOT_ROUND, SALON, salon
from roundproof_sandbox.local_kafka.distribution import MissingTool, java_command
from roundproof_sandbox.simulator.insecure_keys import write_keys
from roundproof_schemas import instructions as recorded
from roundproof_schemas.errors import BadInput
from roundproof_schemas.wallet import Instruction

Say = Callable[[str], None]
MARKER = ".made-by-the-demo"
FILES = (
    "events.jsonl",
    "demo.ledger*",
    "demo.key",
    "demo.pub",
    "evidence.json",
    "evidence.html",
    "worker.log",
    "practice.ledger*",
    "release.request",
)


class Salon(NamedTuple):
    """What the ledger records of the pit under controls."""

    jackpot_round: list[RecordedEvent]
    waiting: list[recorded.Instruction]
    """The latest instruction of each hold that waits."""


class Demo(NamedTuple):
    events: int
    on_kafka: bool
    why_no_kafka: str | None
    instructions: list[Instruction]
    meters: list[dict[str, Any]]
    replay: Replay
    proof: Replay
    salon: Salon


def run_demo(folder: Path, kafka: str | None, say: Say) -> Demo:
    """`kafka` is an address, `local` for a broker of its own, or `auto` for that if it can."""
    kafka, why_not = _local_if_possible(say) if kafka == "auto" else (kafka, None)
    _clear_folder(folder)
    write_keys(folder)
    plain, signed = evening(), salon()
    events, ledger = plain + signed, folder / "demo.ledger"
    (folder / "events.jsonl").write_bytes(b"\n".join(events) + b"\n")
    with ExitStack() as stack:
        if kafka:
            # Imported here, so that the embedded demo starts without any Kafka client.
            from roundproof_sandbox.demo.on_kafka import settle_on_kafka

            source = settle_on_kafka(stack, kafka, plain, signed, ledger, say)
        else:
            settle_events(events, ledger)
            source = FileSource(ledger)
        instructions = [Instruction.model_validate_json(line) for line in source.instructions()]
        meters, replay = source.meters(), replay_round(source, SHOWCASE, PIT)
    proof, held = _prove(folder, ledger), _salon_in(ledger)
    return Demo(len(events), bool(kafka), why_not, instructions, meters, replay, proof, held)


def _local_if_possible(say: Say) -> tuple[str | None, str | None]:
    try:
        java_command(say)
    except MissingTool as error:
        return None, str(error)
    return "local", None


def _clear_folder(folder: Path) -> None:
    """Only the demo's own files are replaced, and only in a folder that it made its own."""
    theirs = [path for name in FILES for path in folder.glob(name)]
    if theirs and not (folder / MARKER).exists():
        raise BadInput(f"{theirs[0]} is not the demo's to replace; choose another --dir.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    for path in theirs:
        path.unlink()


def _salon_in(ledger: Path) -> Salon:
    with reading(FileSource(ledger), SALON) as store:
        reader = PitReader(store, SALON)
        events = recorded_events(store.round_entries(reader.head, JACKPOT_ROUND))
        return Salon(list(events), [hold.latest for hold in holds_in(reader)])


def _prove(folder: Path, ledger: Path) -> Replay:
    """Sign each pit, write one player's evidence, and check it as an outsider would."""
    signer = Signer.create("demo.example", folder / "demo.key")
    (folder / "demo.pub").write_text(f"{signer.verifier}\n")
    with Store.writing(ledger) as store:
        for audited in audit_store(store, None, None, lambda _: None).pits:
            sign(audited, signer).keep(store)
        store.commit()
        evidence = evidence_of(store, SHOWCASE, PIT, None, ("acme", "p-ann"))
        (folder / "evidence.json").write_bytes(b"".join(evidence.chunks))
    verified = verify(folder / "evidence.json", Trust([signer.verifier]))
    (folder / "evidence.html").write_text(round_page(verified, Words()), encoding="utf-8")
    return verified
