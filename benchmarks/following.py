"""What ten times the history costs a game server that starts."""

import time
from functools import partial

from benchmarks.cluster import Topics
from benchmarks.data import Data
from benchmarks.measuring import in_turns, report, report_ratio
from roundproof import LivePit


def live_pit(data: Data) -> None:
    """A new `LivePit` on Kafka, until it has given the pit's view and its open rounds."""
    counts = data.scaled(1_000_000), data.scaled(100_000)
    sites = [Topics(data, data.events(count)) for count in counts]
    for topics in sites:
        with topics.running(topics.worker()):
            topics.wait_until_done()
    large, small = in_turns(3 * data.times, *(partial(_seconds_to_start, each) for each in sites))
    report(f"start: seconds, with {counts[0]:,} events", large)
    report_ratio(f"start, to that with {counts[1]:,}", large, small)


def _seconds_to_start(topics: Topics) -> float:
    started = time.perf_counter()
    with LivePit("pit-1", kafka=topics.cluster.kafka, prefix=topics.cluster.prefix) as pit:
        view, rounds = pit.view(), pit.open_rounds()
        seconds = time.perf_counter() - started
    if view.as_of < topics.published or len(rounds) != len(view.open_rounds):
        raise SystemExit("LivePit did not reach the end of the pit.")
    return seconds
