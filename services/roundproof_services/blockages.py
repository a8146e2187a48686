"""The alarm for a partition that an open transaction holds up."""

import shlex
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.transactions import Holder, holder_of, listing_command, transactions_tool
from roundproof_services.alarms import raise_alarm

TIME_OUT_SLACK_SECONDS = 15
"""A broker looks for timed-out transactions every ten seconds, unless told otherwise."""
LONG_TRANSACTION_SECONDS = 10


class Blockage(NamedTuple):
    """A transaction that has stayed open for long, and the offset of its first record."""

    offset: int
    seconds: float


class BlockageAlarms:
    """One for each transaction, on the events topic unless another is given."""

    def __init__(
        self, cluster: Cluster, transaction_seconds: float, topic: str | None = None
    ) -> None:
        self._cluster = cluster
        self._topic = topic or cluster.events
        self._own_seconds = transaction_seconds + TIME_OUT_SLACK_SECONDS
        self._told: dict[int, int] = {}

    def is_news(self, partition: int, blockage: Blockage) -> bool:
        return self._told.get(partition) != blockage.offset

    def check(self, partition: int, blockage: Blockage) -> None:
        """It asks Kafka, since a reader that is cut off sees nothing move either."""
        holder = holder_of(self._cluster, self._topic, partition, blockage.offset)
        if holder is None or (
            self._may_be_a_worker(holder) and blockage.seconds < self._own_seconds
        ):
            return  # A dead worker's transaction ends when its partition is taken over.
        self._told[partition] = blockage.offset
        raise_alarm(
            "open_transaction",
            self._message(partition, blockage, holder),
            topic=self._topic,
            partition=partition,
            offset=blockage.offset,
            **holder._asdict(),
        )

    def _may_be_a_worker(self, holder: Holder) -> bool:
        if holder.transactional_id is None:  # This client may not be allowed to see it.
            return self._topic != self._cluster.events
        number = holder.transactional_id.rpartition("-")[2]
        return number.isdecimal() and (
            holder.transactional_id == self._cluster.transactional_id(int(number))
        )

    def _message(self, partition: int, blockage: Blockage, holder: Holder) -> str:
        cluster, topic, tool = self._cluster, self._topic, transactions_tool(self._cluster)
        who = "A publisher" if holder.producer_id is None else f"Producer {holder.producer_id}"
        if holder.transactional_id:
            who += f" (transactional id {holder.transactional_id})"
        done = {cluster.wallet: "delivered", cluster.ledger: "archived"}.get(topic, "settled")
        if topic == cluster.events:
            advice = "Have that publisher commit, or restart it; restarting a worker will not help."
            afterwards = "Aborted events must be published again."
        else:
            advice = "Only workers may write there, so abort it unless it is a worker's."
            afterwards = "A worker writes again whatever of its own is aborted."
        return (
            f"{who} has held a transaction open on partition {partition} of {topic} for at least "
            f"{blockage.seconds:.0f} s, so nothing from offset {blockage.offset} on can be {done}. "
            f"{advice} To see it: `{listing_command(cluster, partition, topic)}`, and for its id "
            f"`{tool} list`. To abort it: `{tool} forceTerminateTransaction --transactionalId "
            f"{shlex.quote(holder.transactional_id or 'ID')}` or, only if it is not in that list, "
            f"`{tool} abort --topic {topic} --partition {partition} --start-offset "
            f"{blockage.offset}`. {afterwards}"
        )
