"""What `restore` prints."""

from collections.abc import Iterator

from roundproof_cli.render.terminal import columns
from roundproof_client.connection.cluster import Cluster
from roundproof_services.restore.main import Reach, Restored


def of_restore(restored: Restored, cluster: Cluster, *, is_trusted: bool) -> Iterator[str]:
    heading = "pit", "entries", "not covered", "open rounds", "last event", "wallet seq", "source"
    yield from columns([heading, *map(_cells, restored.pits)], right=range(1, 4))
    yield ""
    uncovered = sum(each.not_covered for each in restored.pits)
    if not is_trusted:
        yield "Without --trust, no checkpoint covers these entries: they are only consistent."
    elif uncovered:
        yield f"No checkpoint covers {uncovered:,} of these entries: they are only consistent."
    if left := sum(each.left_in_volumes for each in restored.pits):
        yield (
            f"{left:,} older entries are left in volumes, with their instructions. So workers and "
            "the archiver need --volumes, and `deliver` waits for `redeliver --accept-gap`."
        )
    topics = f"{cluster.prefix}.* at {cluster.kafka}, with {restored.partitions} partitions"
    if restored.changed:
        yield f"Restored to {topics}. Start the workers, then have the game servers publish again."
    else:
        yield f"The topics {topics}, hold all of this already. Nothing was changed."


def _cells(reach: Reach) -> list[object]:
    counts = [f"{each:,}" for each in (reach.entries, reach.not_covered, reach.open_rounds)]
    seqs = ", ".join(f"{operator} {seq}" for operator, seq in reach.wallet_seqs.items())
    return [reach.pit, *counts, reach.last_event_at, seqs, reach.source]
