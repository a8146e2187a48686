"""Where a pit's offsets stop rising: the only mark that a restore leaves in its entries."""

from roundproof_schemas.entries import Origin, SourcePartition


class ArrivalOrder:
    """A pit's records come from one partition, each at a later offset, until it is restored."""

    def __init__(self, source: SourcePartition | None) -> None:
        self.source = source
        self._partition = source.partition if source else None
        self._offset = -1

    def follows(self, origin: Origin | None) -> bool:
        """If not, the order starts again from here."""
        if origin is None:
            last_partition, self._partition = self._partition, None
            return last_partition is None
        landing = origin.landing
        is_later = landing.partition == self._partition and landing.offset > self._offset
        self._partition, self._offset = landing.partition, landing.offset
        return is_later
