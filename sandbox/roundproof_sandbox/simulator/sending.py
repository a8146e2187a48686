"""Sending simulated play to Kafka, a file or standard output."""

import sys
from contextlib import ExitStack
from pathlib import Path

from roundproof_ledger.sources import Progress
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.pacing import paced


def send_play(
    plan: Plan, rate: float | None, place: Path | str | None, prefix: str, progress: Progress
) -> int:
    """A path is a file, and text is Kafka's address. Returns how many events were made."""
    events, count = simulate(plan), 0
    with ExitStack() as stack:
        stream = (
            stack.enter_context(place.open("wb")) if isinstance(place, Path) else sys.stdout.buffer
        )
        publisher = None
        if isinstance(place, str):
            from roundproof_client.publisher import Publisher  # A file needs no Kafka client.

            publisher = stack.enter_context(Publisher(place, prefix=prefix))
        for batch in paced(events, rate):
            if publisher:
                publisher.publish_all(batch)
            else:
                stream.write(b"\n".join(batch) + b"\n")
                stream.flush()
            count += len(batch)
            progress(len(batch))
    return count
