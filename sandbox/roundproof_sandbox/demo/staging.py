"""Running the demo: into a ledger file directly, or through a broker and a worker."""

import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from roundproof_ledger.embedded import settle_events
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.sources import FileSource, Source
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.audit import audit_store
from roundproof_replay.checkpoints import evidence_of, sign
from roundproof_replay.rounds.evidence import verify
from roundproof_replay.rounds.replay import Replay, replay_round
from roundproof_replay.story.html import round_page
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_sandbox.demo.evening import PIT, SHOWCASE, evening
from roundproof_sandbox.local_kafka.distribution import MissingTool, java_command
from roundproof_sandbox.processes import spawn, stop
from roundproof_schemas.errors import BadInput, Unfinished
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
)


class Demo(NamedTuple):
    events: int
    on_kafka: bool
    why_no_kafka: str | None
    instructions: list[Instruction]
    meters: list[dict[str, Any]]
    replay: Replay
    proof: Replay


def run_demo(folder: Path, kafka: str | None, say: Say) -> Demo:
    """`kafka` is an address, `local` for a broker of its own, or `auto` for that if it can."""
    kafka, why_not = _local_if_possible(say) if kafka == "auto" else (kafka, None)
    _clear_folder(folder)
    events, ledger = evening(), folder / "demo.ledger"
    (folder / "events.jsonl").write_bytes(b"\n".join(events) + b"\n")
    with ExitStack() as stack:
        if kafka:
            source = _settle_on_kafka(stack, kafka, events, ledger, say)
        else:
            settle_events(events, ledger)
            source = FileSource(ledger)
        instructions = [Instruction.model_validate_json(line) for line in source.instructions()]
        meters, replay = source.meters(), replay_round(source, SHOWCASE, PIT)
    proof = _prove(folder, ledger)
    return Demo(len(events), bool(kafka), why_not, instructions, meters, replay, proof)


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


def _settle_on_kafka(
    stack: ExitStack, kafka: str, events: list[bytes], ledger: Path, say: Say
) -> Source:
    """The source can be read until `stack` closes. The ledger file is a copy of the topic."""
    # Imported here, so that the embedded demo starts without any Kafka client.
    from roundproof_client.connection.cluster import Cluster
    from roundproof_client.kafka_source import KafkaSource
    from roundproof_client.publisher import Publisher
    from roundproof_client.topics import create_topics
    from roundproof_client.verdicts import VerdictReader
    from roundproof_sandbox.local_kafka.broker import LocalKafka
    from roundproof_services.archiver.main import run_archiver

    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roundproof-demo-")))
    prefix = "roundproof" if kafka == "local" else f"demo-{secrets.token_hex(4)}"
    if kafka == "local":
        say("Starting Apache Kafka.")
        kafka = stack.enter_context(LocalKafka(scratch / "kafka", say=say)).address
    cluster = Cluster.at(kafka, prefix)
    create_topics(cluster)
    say(f"Kafka is at {kafka}, with the topics {prefix}.*. Starting a Faust worker.")
    log = ledger.with_name("worker.log")
    options = ["--kafka", kafka, "--prefix", prefix, "--dir", str(scratch / "worker")]
    options.append("--no-clock-alarm")  # The evening is dated in the past.
    worker = spawn([sys.executable, "-m", "roundproof_cli", "worker", *options], log)
    stack.callback(stop, worker)
    with VerdictReader(kafka, prefix=prefix) as verdicts, Publisher(kafka, prefix=prefix) as game:
        receipts = game.publish_all(events)
        say(f"Published {len(receipts):,} events. Waiting for their verdicts.")
        try:
            for receipt in {each.partition: each for each in receipts}.values():
                verdicts.verdict_of(receipt)
        except Unfinished as error:
            raise Unfinished(f"The worker did not settle the events; see {log}.") from error
    run_archiver(cluster, ledger, None)
    return KafkaSource(cluster)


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
