"""The second verifier reads only exports, but it does not take a tool's remark for forgery."""

import pytest

from tests.support.commands import run
from tests.support.verifier import run_both, run_verifier
from tests.verifier.agreement.mutations import joined

END_OF_TOPIC = b"% Reached end of topic roundproof.ledger [3] at offset 20: exiting"
REMARKS = [
    END_OF_TOPIC,
    b"% Group audit rebalanced (memberid rdkafka-1): revoked: roundproof.ledger [0]",
    b"% Waiting for group rebalance",
    b"% Auto-selecting Consumer mode (use -P or -C to override)",
    b"% FATAL: Local: Fatal error",
    b"Option --property is deprecated and will be removed in a future version.",
    b"log4j:WARN Please initialize the log4j system properly.",
    b'% ERROR: Failed to resolve "kafka:9092"',
    b"%3|1772395200.123|FAIL|rdkafka#consumer-1| [thrd:kafka:9092/1]: Disconnected",
    b"org.apache.kafka.common.errors.TimeoutException",
    b"SLF4J: Class path contains multiple SLF4J bindings.",
    b"^CProcessed a total of 1 messages",
    b"[2026-03-01 20:00:00,000] ERROR Error processing message, terminating consumer process: ",
    b"[2026-03-01 20:00:00,000] WARN [Consumer clientId=console-consumer] Node 1 disconnected.",
]


def assert_refused(saved):
    ran = run_verifier("audit", "-", "--json", stdin=saved, status=2)
    assert "holds a remark" in ran.err
    assert not ran.raw


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("remark", REMARKS)
def test_a_remark_after_the_entries(remark, line_end, lines):
    assert_refused(joined(lines) + remark + line_end)


def test_a_remark_at_any_place_in_an_entry(lines):
    before, rest = joined(lines[:1]), joined(lines[1:3])
    for at in range(len(lines[1]) + 1):
        assert_refused(before + rest[:at] + END_OF_TOPIC + b"\n" + rest[at:])


def test_a_remark_that_leaves_a_string_open_in_a_long_file(lines):
    assert_refused(joined(lines[:1]) + lines[1][:16] + END_OF_TOPIC + b"\n" * 2**22)


@pytest.mark.parametrize(
    ("length", "end", "verdict"),
    [(2**20, b"", "incomplete"), (2**20, b"\n", "tampered"), (2**22, b"", "tampered")],
)
def test_a_long_line_that_is_no_remark(length, end, verdict, lines):
    ran = run_both("audit", "-", stdin=joined(lines) + b"x" * length + end)
    assert ran.json["verdict"] == verdict


def test_the_export_that_it_asks_for_verifies(lines):
    saved = joined(lines) + END_OF_TOPIC + b"\n"
    export = run("export", "entries", "--ledger", "-", stdin=saved).raw
    run_both("audit", "-", stdin=export, status=0)


def test_a_remark_does_not_excuse_an_earlier_edit(lines):
    edited = lines[1].replace(b'"id":"e1"', b'"id":"e2"')
    saved = joined([lines[0], edited, END_OF_TOPIC])
    assert run_both("audit", "-", stdin=saved).json["verdict"] == "tampered"


def test_the_same_words_in_a_string_are_no_remark(lines):
    saved = joined([lines[0], b'{"note":"100%b"\n}' % END_OF_TOPIC])
    assert run_both("audit", "-", stdin=saved).json["verdict"] == "tampered"
