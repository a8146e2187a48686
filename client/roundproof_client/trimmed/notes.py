"""Finding the note that stands in for a partition's oldest records, and saying what is missing."""

from collections.abc import Iterable
from contextlib import suppress

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Trimmed
from roundproof_client.topics import Topic, log_starts, topic_if_any
from roundproof_client.trimmed.formats import Note
from roundproof_client.trimmed.records import AnyNote, NoteRecords, notes_topic_of
from roundproof_schemas.display import printable
from roundproof_schemas.errors import BadInput, RoundproofError


def notes_of(
    cluster: Cluster, topic: Topic, kind: type[AnyNote], partitions: Iterable[int] | None = None
) -> dict[int, AnyNote | None]:
    """Of the partitions that lack their oldest records. None where no trim deleted those."""
    starts = log_starts(cluster, topic)  # First, since a note is written before its cut is made.
    starts = starts if partitions is None else {at: starts[at] for at in partitions}
    if not any(starts.values()) and not has_notes(cluster, topic):
        return {}
    notes = {at: NoteRecords(cluster, topic, at).note_for(starts[at], kind) for at in starts}
    return {at: note for at, note in notes.items() if note or starts[at]}


def has_notes(cluster: Cluster, topic: Topic) -> bool:
    """Whoever reads topics that were never trimmed needs no right to their notes."""
    with suppress(BadInput):
        return topic_if_any(cluster, notes_topic_of(topic.name)) is not None
    return False


def check_whole(cluster: Cluster, topic: Topic, partitions: Iterable[int] | None = None) -> None:
    """For whoever is about to read these partitions from their first record."""
    wanted = list(range(topic.partitions) if partitions is None else partitions)
    starts = log_starts(cluster, topic)
    for partition in [at for at in wanted if starts[at]] or notes_of(cluster, topic, Note, wanted):
        raise trimmed_away(cluster, topic, partition)


def trimmed_away(cluster: Cluster, topic: Topic, partition: int) -> Trimmed:
    """What the partition lacks, and where that is. It says less if Kafka will not tell."""
    start, note = 0, None
    with suppress(RoundproofError):
        start = log_starts(cluster, topic)[partition]
        note = NoteRecords(cluster, topic, partition).note_for(start, Note)
    things = {cluster.ledger: "entries", cluster.wallet: "instructions"}.get(topic.name, "records")
    which = f"the {things} before offset {start}" if start else f"its oldest {things}"
    lack = f"Partition {partition} of {topic.name} no longer holds {which}"
    place = printable(note.location) if note else "LOCATION"
    if topic.name == cluster.wallet:
        remedy = f"get them with `roundproof export wallet --ledger {place}`."
    else:
        remedy = (
            f"read them with --ledger {place}, and give workers and the archiver --volumes {place}."
        )
    if note:
        return Trimmed(f"{lack}. It is trimmed, and the volumes at {place} have them, so {remedy}")
    return Trimmed(
        f"{lack}. If it was trimmed, they are in volumes, so {remedy} If they were deleted in any "
        "other way, fill new topics with `roundproof restore`."
    )
