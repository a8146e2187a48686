"""Publishing a file of events."""

from pathlib import Path

from roundproof_client.publisher import Publisher
from roundproof_ledger.files.events import Notify, reading_events
from roundproof_ledger.sources import Progress
from roundproof_schemas.errors import Unfinished


def publish_file(
    events: Path, kafka: str, prefix: str, progress: Progress, as_is: bool, notify: Notify
) -> int:
    """Returns how many events the broker took."""
    taken = 0
    with (
        reading_events(events, as_is=as_is, notify=notify) as batches,
        Publisher(kafka, prefix=prefix) as publisher,
    ):
        for batch in batches:
            try:
                publisher.publish_all(text for _, text in batch)
            except Unfinished as error:
                raise Unfinished(f"{error} {taken} events were taken; run this again.") from error
            taken += len(batch)
            progress(len(batch))
    return taken
