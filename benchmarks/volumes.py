"""What a round takes in volumes, and what ten times the history costs a reader of them."""

from functools import partial
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, cost_of, in_turns, report, report_ratio
from tests.support.object_store import BUCKET, Relay, seaweed

ROUND = "s1-r100"
VOLUME_ENTRIES = 10_000
"""A tenth of the default, so that the longer history has over a hundred volumes."""


def volume_size(data: Data) -> None:
    """The bytes of a round in volumes, and the cost of sealing beside that of auditing."""
    count, location = data.scaled(1_000_000), data.folder / "sized"
    sealing = _write_out(data, count, str(location))
    rounds = data.events(count).read_bytes().count(b'"round_closed"')
    for what, pattern in ("entries", "*.jsonl.zst"), ("entries, indexes and manifests", "*.*"):
        size = sum(path.stat().st_size for path in location.rglob(pattern))
        report(f"bytes per round: {what}", [size / rounds], ",.0f")
    auditing = cost_of(*ROUNDPROOF, "audit", "--ledger", data.ledger(count)).cpu
    report_ratio("CPU time of auditing and sealing to auditing", [sealing], [auditing])


def replay_from_s3(data: Data) -> None:
    """One round from a real object store: a million events in its pit, against 100,000."""
    (folder := data.folder / "seaweed").mkdir()
    with seaweed(folder) as port, Relay(port) as relay:
        relay.take_over_environment()
        counts = data.scaled(1_000_000), data.scaled(100_000)
        places = [f"s3://{BUCKET}/{count}" for count in counts]
        for count, place in zip(counts, places, strict=True):
            _write_out(data, count, place)

        def replay(place: str) -> tuple[float, float, float]:
            relay.forget()
            seconds = cost_of(*ROUNDPROOF, "replay", ROUND, "--ledger", place).wall
            return seconds, len(relay.requests), relay.fetched_bytes / 1000

        large, small = in_turns(3 * data.times, *(partial(replay, place) for place in places))
    for at, what in enumerate(("seconds, start-up included", "requests", "kB fetched")):
        report(what, [each[at] for each in large])
        report_ratio(what, *([each[at] for each in runs] for runs in (large, small)))


def _write_out(data: Data, count: int, location: str) -> float:
    sealing = "--key", _key(data), "--volumes", location, "--volume-entries", VOLUME_ENTRIES
    return cost_of(*ROUNDPROOF, "archive", "--ledger", data.ledger(count), *sealing).cpu


def _key(data: Data) -> Path:
    if not (key := data.folder / "sealing.key").exists():
        cost_of(*ROUNDPROOF, "keygen", "--name", "bench", "--out", key)
    return key
