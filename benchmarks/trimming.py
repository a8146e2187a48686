"""How fast a trim checks records against volumes."""

from benchmarks.cluster import Topics
from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, cost_of, report, report_ratio
from roundproof_ledger.proofs.keys import Signer


def trim(data: Data) -> None:
    """Checking and deleting one pit's events, entries and instructions, beside archiving them."""
    count = data.scaled(300_000)
    trims, archives = [], []
    for _ in range(data.times):
        topics = Topics(data, data.events(count))
        with topics.running(topics.worker()):
            topics.wait_until_done()
        key, volumes = topics.folder / "audit.key", ("--volumes", topics.folder / "volumes")
        verifier = Signer.create("bench", key).verifier
        sealing = "--ledger", topics.folder / "archive", "--key", key, *volumes
        archives.append(cost_of(*ROUNDPROOF, "archive", *topics.source, *sealing))
        trimming = *volumes, "--trust", verifier, "--keep", "0s", "--wallet"
        trims.append(cost_of(*ROUNDPROOF, "trim", *topics.source, *trimming))
    report("trim: events per second of CPU time", [count / each.cpu for each in trims], ",.0f")
    report("trim: peak MB", [each.megabytes for each in trims], ".0f")
    times = ([each.cpu for each in runs] for runs in (trims, archives))
    report_ratio("CPU time of trimming to that of archiving and sealing", *times)
