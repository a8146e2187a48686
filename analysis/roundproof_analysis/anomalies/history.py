"""The anomalies of a whole ledger, as it stands now."""

from contextlib import closing
from datetime import UTC, datetime

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_schemas.errors import BadInput


def anomalies_in(source: Source, pit: str | None, progress: Progress) -> list[Anomaly]:
    with reading(source, pit) as store:
        if pit is not None and pit not in store.pits():
            raise BadInput(f"The ledger has no pit {pit}.")
        with closing(AnomalyMonitor(pit=pit, progress=progress)) as monitor:
            return monitor.poll(store, datetime.now(UTC))
