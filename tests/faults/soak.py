"""`make soak`: seeded random faults for a chosen time. The judge sits after every few."""

import argparse
import secrets
import shutil
import statistics
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from random import Random

from tests.faults.faults import FAULTS
from tests.faults.night import Night, broker_behind_relay
from tests.faults.shelved_night import VOLUME_FAULTS, ShelvedNight
from tests.support.object_store import Relay, seaweed
from tests.support.workers import QUICK

FAULTS_PER_NIGHT = 20
EVERY_FAULT = FAULTS | VOLUME_FAULTS


def soak(folder, seed, is_over, names, timing, new_night):
    random, recoveries, totals = Random(seed), {}, [0, 0]

    def done():
        return sum(map(len, recoveries.values()))

    with broker_behind_relay(folder / "kafka") as kafka:
        while not is_over(done()):
            here = Path(tempfile.mkdtemp(dir=folder))
            with new_night(kafka, here, random.getrandbits(32), rate=150, timing=timing) as night:
                night.hire("a", "b")
                for name in random.choices(names, k=FAULTS_PER_NIGHT):
                    if is_over(done()):
                        break
                    with night.holds_waiting():
                        struck = EVERY_FAULT[name](night)
                        night.wait_until_recovered()
                        recoveries.setdefault(name, []).append(time.monotonic() - struck)
                    print(f"{done():4} {name}: {recoveries[name][-1]:.1f} s", flush=True)
                totals = [sum(pair) for pair in zip(totals, night.judge(), strict=True)]
                print(f"     judged right: {totals[0]:,} events, {totals[1]:,} instructions so far")
            shutil.rmtree(here)
    print(f"\n{done()} faults, seed {seed}. Seconds from a fault until every partition settles:")
    for name, seconds in sorted(recoveries.items()):
        median, most = statistics.median(seconds), max(seconds)
        print(f"{name:30} {len(seconds):3} times, median {median:4.1f}, most {most:4.1f}")


@contextmanager
def nights_with_volumes(folder):
    folder.mkdir()
    with seaweed(folder) as port, Relay(port) as store:
        store.take_over_environment()
        yield lambda kafka, *rest, **options: ShelvedNight(kafka, store, *rest, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--faults", type=int, help="stop after this many, not after --minutes")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9))
    parser.add_argument("--only", nargs="+", choices=EVERY_FAULT)
    parser.add_argument("--volumes", action="store_true", help="on SeaweedFS, with their faults")
    parser.add_argument("--default-timeouts", action="store_true", help="not the tests' short ones")
    options = parser.parse_args()
    ends, folder = time.monotonic() + 60 * options.minutes, Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"Seed {options.seed}. If it fails, the logs stay in {folder}.", flush=True)
    with nights_with_volumes(folder / "store") if options.volumes else nullcontext(Night) as nights:
        soak(
            folder,
            options.seed,
            lambda done: done >= options.faults if options.faults else time.monotonic() > ends,
            options.only or list(EVERY_FAULT if options.volumes else FAULTS),
            () if options.default_timeouts else QUICK,
            nights,
        )
    shutil.rmtree(folder)
