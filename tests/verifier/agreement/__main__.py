"""`make agreement`: very many seeded events and changed exports, through both verifiers."""

import argparse
import itertools
import logging
import secrets
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from tests.verifier.agreement import cases
from tests.verifier.agreement.mutations import joined
from tests.verifier.agreement.nights import NIGHTS, everything, reached_by

NIGHT_SIZE = 15_000
CASES_PER_MILLION_EVENTS = {
    cases.forged_fields: 6000,
    cases.changed_bytes: 2000,
    cases.changed_lines: 1000,
    cases.cut_files: 500,
    cases.checkpoints_and_policies: 1500,
}


def play(seed, folder, wanted):
    events, entries, reached = Counter(), 0, Counter()
    for number, night in enumerate(itertools.cycle(NIGHTS)):
        if events.total() >= wanted:
            break
        lines = night(Random(f"{seed} {number}"), NIGHT_SIZE)
        report = cases.audit_both(folder, joined(lines), status=0).json
        events[night.__name__] += report["events"]
        entries += report["entries"]
        reached += reached_by(lines)
        print(f"{events.total():>11,} events so far", flush=True)
    print(f"\nBoth verified {events.total():,} events in {entries:,} entries: {_listed(events)}.")
    verdicts = {name: count for name, count in reached.items() if name.startswith("verdict")}
    print(f"{_listed(verdicts)}; {reached['code malformed']:,} were malformed.")
    rarest = min(sorted(everything()), key=reached.__getitem__)
    print(f"Of {len(everything())} things to reach, the rarest is {rarest}: {reached[rarest]:,}.")


def change(seed, folder, events):
    for family, count in CASES_PER_MILLION_EVENTS.items():
        verdicts = family(Random(seed), folder, count * events // 1_000_000)
        print(f"{family.__name__}: {verdicts.total():,} cases: {_listed(verdicts)}.", flush=True)


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=secrets.randbits(32))
    options = parser.parse_args()
    logging.disable()  # The worker raises an alarm for much of this.
    scratch = Path(tempfile.mkdtemp(prefix="agreement-"))
    print(f"Seed {options.seed}. If the two differ, the input stays in {scratch}.", flush=True)
    play(options.seed, scratch, options.events)
    change(options.seed, scratch, options.events)
    shutil.rmtree(scratch)
    print(f"\nThe two agreed on everything, with seed {options.seed}.")
