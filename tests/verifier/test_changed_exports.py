"""However an export or its checkpoint was changed, both verifiers say the same of it."""

import json
from random import Random

import pytest

from tests.support.verifier import run_both
from tests.verifier.agreement import cases
from tests.verifier.agreement.file_forms import harmful_forms, harmless_forms
from tests.verifier.agreement.mutations import forger, joined
from tests.verifier.agreement.recording import by_worker

EVERY_VERDICT = {"verified", "mismatch", "tampered", "incomplete", "error"}


@pytest.mark.parametrize(
    ("family", "count", "verdicts"),
    [
        (cases.forged_fields, 700, EVERY_VERDICT),
        (cases.changed_bytes, 250, EVERY_VERDICT - {"error"}),
        (cases.changed_lines, 150, EVERY_VERDICT - {"mismatch"}),
        (cases.cut_files, 80, {"incomplete", "error"}),
        (cases.checkpoints_and_policies, 250, EVERY_VERDICT),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_seeded_changes(family, count, verdicts, tmp_path):
    assert set(family(Random(1), tmp_path, count)) >= verdicts


def test_each_form_of_a_file_and_of_standard_input(lines, tmp_path):
    harmless = harmless_forms(lines)
    for name, export in (harmless | harmful_forms(lines)).items():
        for ran in cases.audit_both(tmp_path, export), run_both("audit", "-", stdin=export):
            assert (ran.status == 0) == (name in harmless), name


def test_a_file_of_one_byte_is_cut_short(tmp_path):
    cases.audit_both(tmp_path, b"{", status=3)


@pytest.mark.parametrize("seq", [0, -1, 2**63, 10**40])
def test_a_seq_that_no_entry_can_have_is_named(seq, lines, tmp_path):
    export = forger(lines, 1)(lines[1][:-75].replace(b'"seq":2', b'"seq":%d' % seq))
    (finding,) = cases.audit_both(tmp_path, export).json["findings"]
    assert (finding["verdict"], finding["seq"]) == ("tampered", seq)


def test_a_hash_in_upper_case(lines, tmp_path):
    export = joined([lines[0], lines[1][:-66] + lines[1][-66:].upper()])
    assert cases.audit_both(tmp_path, export).json["verdict"] == "tampered"


@pytest.mark.parametrize("earlier", [b'"v":null', b'"pit":1', b'"secret":"x"', b'"kind":7'])
def test_a_field_that_comes_first_with_the_wrong_type(earlier, lines, tmp_path):
    export = forger(lines, 0)(b"{%b,%b" % (earlier, lines[0][1:-75]))
    assert cases.audit_both(tmp_path, export).status in (1, 2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"pit":"main"', b'"pit":""'),
        (b'"engine":2', b'"engine":1'),
        (b'"base64":"/w=="', b'"base64":""'),
        (b'"base64":"/w=="', b'"base64":"/x=="'),
        (b'"seq":3,"kind":"event"', b'"seq":3,"\\u006bind":"event"'),
    ],
)
def test_a_forgery_that_the_seeded_share_may_miss(old, new, lines, tmp_path):
    at = next(at for at, line in enumerate(lines) if old in line)
    cases.audit_both(tmp_path, forger(lines, at)(lines[at][:-75].replace(old, new, 1)), status=1)


def test_the_notices_of_forwards_that_nobody_sent_end_after_a_hundred(tmp_path):
    lines = by_worker(Random(1), [(b"main", b"on the wrong partition")] * 103)
    export = joined(line for line in lines if b'"pit":"main"' in line[:20])
    assert len(cases.audit_both(tmp_path, export, status=0).json["notices"]) == 101


def test_a_forwarded_record_that_starts_no_pit_is_matched_by_the_pit_that_it_names(lines, tmp_path):
    assert any("forwarded" in json.loads(line) for line in lines if b'"pit":"stray:1"' in line)
    assert cases.audit_both(tmp_path, joined(lines), status=0).json["notices"] == []
