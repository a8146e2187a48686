"""The anomalies of a ledger as it stands now, or of a period in it."""

from contextlib import closing
from datetime import UTC, datetime

from roundproof_analysis.anomalies.anomaly import Anomaly, in_order
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_analysis.anomalies.periods import anomalies_of_period
from roundproof_ledger.sources import FileSource, Progress, Source, reading
from roundproof_ledger.volumes.locations import is_location
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput


def anomalies_in(
    source: Source, pit: str | None, period: Period, progress: Progress
) -> list[Anomaly]:
    # A location's other pits are searched for debits, as a file's are.
    is_shelved = isinstance(source, FileSource) and is_location(source.path)
    with reading(source, None if is_shelved else pit) as store:
        if pit is not None and pit not in store.pits():
            raise BadInput(f"The ledger has no pit {pit}.")
        if period.is_bounded:
            return in_order(anomalies_of_period(store, period, pit, datetime.now(UTC), progress))
        with closing(AnomalyMonitor(pit=pit, progress=progress)) as monitor:
            return monitor.poll(store, datetime.now(UTC))
