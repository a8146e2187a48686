"""Settling the demo's events through a broker and a worker."""

import os
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from roundproof_client.connection.cluster import Cluster
from roundproof_client.kafka_source import KafkaSource
from roundproof_client.publisher import Publisher
from roundproof_client.topics import create_topics
from roundproof_client.verdicts import VerdictReader
from roundproof_ledger.sources import Source
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import spawn, stop
from roundproof_sandbox.simulator.insecure_keys import ROOT, verifier
from roundproof_schemas.errors import Unfinished
from roundproof_services.archiver.main import run_archiver

Say = Callable[[str], None]


def settle_on_kafka(
    stack: ExitStack, kafka: str, plain: list[bytes], signed: list[bytes], ledger: Path, say: Say
) -> Source:
    """The source can be read until `stack` closes. The ledger file is a copy of the topic."""
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roundproof-demo-")))
    prefix = "roundproof" if kafka == "local" else f"demo-{secrets.token_hex(4)}"
    if kafka == "local":
        say("Starting Apache Kafka.")
        kafka = stack.enter_context(LocalKafka(scratch / "kafka", say=say)).address
    cluster, log = Cluster.at(kafka, prefix), ledger.with_name("worker.log")
    create_topics(cluster)
    options = ["--kafka", kafka, "--prefix", prefix, "--dir", str(scratch / "worker")]
    options.append("--no-clock-alarm")  # The evening is dated in the past.
    say(f"Kafka is at {kafka}, with the topics {prefix}.*. Starting a Faust worker.")
    _settle(cluster, plain, options, log, say)
    # Only now: a worker with a root would not have started the pits that have no controls.
    say("Restarting the worker with --root, so that it takes a pit's first controls.")
    _settle(cluster, signed, [*options, "--root", verifier(ROOT)], log, say)
    run_archiver(cluster, ledger, None)
    return KafkaSource(cluster)


def _settle(cluster: Cluster, events: list[bytes], options: list[str], log: Path, say: Say) -> None:
    # A root in the user's environment is for their own workers.
    env = {name: value for name, value in os.environ.items() if name != "ROUNDPROOF_ROOT"}
    with ExitStack() as stack:
        command = [sys.executable, "-m", "roundproof_cli", "worker", *options]
        stack.callback(stop, spawn(command, log, env))
        verdicts = stack.enter_context(VerdictReader(cluster.kafka, prefix=cluster.prefix))
        game = stack.enter_context(Publisher(cluster.kafka, prefix=cluster.prefix))
        receipts = game.publish_all(events)
        say(f"Published {len(receipts):,} events. Waiting for their verdicts.")
        try:
            for receipt in {each.partition: each for each in receipts}.values():
                verdicts.verdict_of(receipt)
        except Unfinished as error:
            raise Unfinished(f"The worker did not settle the events; see {log}.") from error
