"""Runs both verifiers on each family of cases. Each returns how often each verdict came."""

import json
from collections import Counter
from itertools import islice

from tests.support.verifier import run_both
from tests.verifier.agreement import mutations
from tests.verifier.agreement.file_forms import cut_forms
from tests.verifier.agreement.vouching import Vouching


def audit_both(folder, export, *flags, **options):
    """After a difference, the export is still in the folder."""
    (folder / "export").write_bytes(export)
    return run_both("audit", folder / "export", *flags, **options)


def _verdicts(runs):
    return Counter(ran.json["verdict"] if ran.raw else "error" for ran in runs)


def forged_fields(random, folder, count):
    """Each field of each kind of entry has its turn before any has a second."""
    fields = [
        each for _, each in mutations.by_field(mutations.specimen(random, with_long_record=True))
    ]
    turns = [pair for each in fields for pair in enumerate(random.sample(each, len(each)))]
    turns.sort(key=lambda pair: pair[0])
    return _verdicts(audit_both(folder, export) for _, export in turns[:count])


def changed_bytes(random, folder, count):
    return _of_specimen(mutations.by_byte, random, folder, count)


def changed_lines(random, folder, count):
    return _of_specimen(mutations.by_line, random, folder, count)


def cut_files(random, folder, count):
    return _of_specimen(cut_forms, random, folder, count)


def _of_specimen(change, random, folder, count):
    exports = change(random, mutations.specimen(random))
    return _verdicts(audit_both(folder, export) for export in islice(exports, count))


def checkpoints_and_policies(random, folder, count):
    lines, leaves = mutations.specimen(random), {}
    for entry in map(json.loads, lines):
        leaves.setdefault(entry["pit"], []).append(bytes.fromhex(entry["hash"]))
    vouching, export = Vouching(random, leaves, folder), mutations.joined(lines)
    return _verdicts(audit_both(folder, export, *vouching.flags()) for _ in range(count))
