import argparse
import tempfile
import traceback
from pathlib import Path

from benchmarks import (
    alarms,
    controls,
    delivering,
    following,
    history,
    http_api,
    latency,
    open_page,
    reconciling,
    releases,
    republishing,
    restoring,
    throughput,
    trimming,
    verifier,
    volumes,
    volumes_audit,
    volumes_periods,
    volumes_worker,
)
from benchmarks.data import Data
from benchmarks.measuring import compile_sources
from tests.support.real_parts import ROOT

BENCHMARKS = {
    each.__name__: each
    for each in (
        throughput.worker,
        throughput.audit,
        verifier.verifier,
        releases.release_1,
        controls.controls,
        latency.latency,
        latency.large_close,
        throughput.two_workers,
        history.file_history,
        history.worker_history,
        volumes_worker.topic_bytes,
        volumes_worker.thin_worker,
        volumes_worker.thin_worker_speed,
        following.live_pit,
        republishing.republish,
        republishing.late_bets,
        republishing.neighbours,
        delivering.delivery,
        restoring.restore,
        restoring.after_archive,
        trimming.trim,
        reconciling.reconcile,
        alarms.alarms,
        http_api.http_api,
        open_page.open_page,
        volumes.volume_size,
        volumes.replay_from_s3,
        volumes_periods.one_day,
        volumes_audit.audit_cores,
        volumes_audit.audit_since,
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Median (least to most).")
parser.add_argument("names", nargs="*", help=f"all unless given: {', '.join(BENCHMARKS)}")
parser.add_argument("--times", type=int, default=3, help="turns for each contender")
parser.add_argument("--scale", type=float, default=1, help="of every size, for a quick look")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

compile_sources(*ROOT.glob("*/roundproof*"))
failed = []
with tempfile.TemporaryDirectory(prefix="roundproof-bench-") as folder:
    data = Data(Path(folder), arguments.times, arguments.scale)
    with data.stack:
        for name in arguments.names or BENCHMARKS:
            print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
            try:
                BENCHMARKS[name](data)
            except (Exception, SystemExit):  # A run is long, and the others are still wanted.
                traceback.print_exc()
                failed.append(name)
if failed:
    raise SystemExit(f"These benchmarks failed: {', '.join(failed)}")
