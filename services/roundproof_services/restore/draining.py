"""Before a planned move: the old cluster must have nothing left that the move would lose."""

from collections.abc import Mapping

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import TopicReader
from roundproof_client.topics import find_topics
from roundproof_schemas.errors import Unsafe
from roundproof_services.status import status, workers_of


def check_drained(old: Cluster, sizes: Mapping[str, int]) -> None:
    """`sizes` is how many entries of each pit are about to be restored."""
    now = status(old)
    problems = [f"the worker {each['client_id']} is running" for each in workers_of(old)]
    problems += [
        f"partition {each['partition']} has {each['lag']:,} events undecided"
        for each in now["partitions"]
        if each["lag"]
    ]
    (ledger,) = find_topics(old, old.ledger)
    with TopicReader(old, ledger, "newest") as reader:
        lasts = {each.pit: each.seq for each in map(entry_in, reader.last_records().values())}
    problems += [
        f"pit {pit} has {size:,} entries, and the sources only {sizes.get(pit, 0):,}"
        for pit, size in ({each["pit"]: each["last_entry"] for each in now["pits"]} | lasts).items()
        if size > sizes.get(pit, 0)
    ]
    if problems:
        raise Unsafe(
            f"The topics {old.prefix}.* at {old.kafka} are not ready to be left: "
            f"{'; '.join(problems[:10])}. Stop the game servers, let the workers catch up, stop "
            "them, and archive once more."
        )
