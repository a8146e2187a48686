"""Release 1 audits what is written today, and the two can take turns on one file."""

from functools import partial

import pytest

from roundproof_client.connection.clients import partition_of
from tests.support.cases import as_bytes, settled, simulated, write_events
from tests.support.commands import run, run_process
from tests.support.controls import reviewed
from tests.support.forgery import as_export
from tests.support.release_1 import COMMIT, unpacked
from tests.support.topics import MAIN, Topics
from tests.support.volumes import Keyed


@pytest.fixture(scope="module")
def release_1(tmp_path_factory):
    environment = unpacked(tmp_path_factory.mktemp("release-1"))
    if environment is None:
        pytest.skip(f"commit {COMMIT} is not here: clone the repository with its history")
    release_1 = partial(run_process, env=environment)
    assert "reindex" not in release_1("--help").out
    return release_1


def test_both_append_to_one_file_and_both_audit_it(release_1, tmp_path):
    events = simulated(40)
    third = len(events) // 3
    ledger = settled(tmp_path, events[:third])
    release_1("settle", write_events(tmp_path / "more", events[: 2 * third]), "--ledger", ledger)
    run("audit", "--ledger", ledger)
    settled(tmp_path, events)
    expected = run("export", "wallet", "--ledger", settled(tmp_path, events, "at once")).raw
    for version in run, release_1:
        version("audit", "--ledger", ledger)
        assert version("export", "wallet", "--ledger", ledger).raw == expected


def test_its_file_is_audited_from_its_checkpoint(release_1, tmp_path):
    events, ledger, keyed = simulated(20, pits=1), tmp_path / "old.ledger", Keyed(tmp_path)
    release_1("settle", write_events(tmp_path / "first", events[:300]), "--ledger", ledger)
    signed = release_1("checkpoint", "--ledger", ledger, "--pit", "pit-1", "--key", keyed.key)
    (tmp_path / "note").write_bytes(signed.raw)
    release_1("settle", write_events(tmp_path / "rest", events[300:]), "--ledger", ledger)
    since = "--since", tmp_path / "note", "--trust", keyed.verifier
    assert run("audit", "--ledger", ledger, *since, "--json").json["events"] == len(events) - 300


def test_release_1_audits_what_a_worker_makes_of_unusual_records(release_1, tmp_path):
    topics = Topics()
    topics.publish(*simulated(3), None, b"\xff", b"[" * 70_000, key=None)
    topics.publish(b"{}", partition=1 - MAIN)
    for origin in b"7:1:1", b"%d:99:1" % (1 - MAIN):
        topics.publish(b"{}", headers=[("roundproof-origin", origin)])
    export = as_export(tmp_path, topics.ledger())
    reports = [each("audit", "--ledger", export, "--json").json for each in (run, release_1)]
    assert reports[0]["pits"] == [each | {"rooted_in": None} for each in reports[1]["pits"]]


def test_release_1_audits_a_pit_that_refused_signed_events_and_stops_at_one_with_controls(
    release_1, tmp_path
):
    events, topics = reviewed().events, Topics()
    topics.publish(*as_bytes(events))
    assert sum(b'"code":"malformed"' in line for line in topics.ledger()) >= 6
    for version in run, release_1:
        report = version("audit", "--ledger", as_export(tmp_path, topics.ledger()), "--json").json
        assert (report["verdict"], report.get("notices", [])) == ("verified", [])
    ledger = settled(tmp_path, events)
    assert "upgrade" in release_1("audit", "--ledger", ledger, status=3).err


def test_a_large_record_that_release_1_forwarded_is_not_sent_back_to_it():
    """It finds a pit in JSON that is not strict, where today's worker goes by the key."""
    elsewhere = next(pit for pit in "abcdef" if partition_of(pit, 2) != MAIN)
    value = b'{"pit":"main","amount":NaN,"pad":"%b"}' % (b"x" * 70_000)
    topics = Topics()
    origin = "roundproof-origin", b"%d:0:1" % (1 - MAIN)
    topics.publish(value, key=elsewhere.encode(), headers=[origin])
    assert topics.records[1 - MAIN] == []
    assert b'"code":"malformed"' in topics.ledger()[-1]
