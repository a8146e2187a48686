import json

import pytest

from tests.support.cases import CASES, CONTROLS_CASES, check_case, events_of
from tests.support.commands import run


def test_no_case_is_missing():
    assert (len(CASES), len(CONTROLS_CASES)) == (11, 5)


@pytest.mark.parametrize("case", CASES + CONTROLS_CASES)
def test_a_case_settles_from_a_file_and_every_round_of_it_replays(case, tmp_path):
    source = "--ledger", tmp_path / "case.ledger"
    run("settle", events_of(case), *source)
    check_case(case, *source)
    assert run("audit", *source, "--json").json["verdict"] == "verified"
    events = map(json.loads, events_of(case).read_text().splitlines())
    for pit, round in {(each["pit"], each["round"]) for each in events if "round" in each}:
        assert "Verdict: verified" in run("replay", round, "--pit", pit, *source).out
