"""`--ledger` on what Kafka's tools save of the ledger topic."""

import gzip
import json
from dataclasses import replace

import pytest

from tests.support import kafka_tools as tools
from tests.support.cases import as_bytes
from tests.support.commands import run
from tests.support.forgery import resealed
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.topics import Topics

SAVED = ROOT / "tests" / "saved-topics"
STAKE = b'"stake":1000', b'"stake":1001'


@pytest.fixture(scope="module")
def entries():
    """Of a pit and a stray ledger, with text that JSON tools spell in different ways."""
    game, topics = Game(), Topics()
    game.play()
    topics.publish(*as_bytes(game.events), '{"pit":"main","note":"安娜 </a>"}'.encode())
    topics.publish(b"\0" * 65_536, key=None)
    return topics.ledger()


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "saved").write_bytes(data)
        return "--ledger", tmp_path / "saved"

    return saved


def audit(source):
    report = run("audit", *source, "--json", status=None).json
    return report["verdict"], " ".join(finding["problem"] for finding in report["findings"])


def edited(entries):
    assert any(STAKE[0] in entry for entry in entries)
    return [entry.replace(*STAKE) for entry in entries]


def rewritten(**options):
    return lambda entries: "".join(
        json.dumps(json.loads(each), **options) + "\n" for each in entries
    ).encode()


REENCODED = {
    "Redpanda Console": lambda entries: tools.redpanda_console(
        tools.on_topic(entries)[::-1], False
    ),
    "a serde": lambda entries: tools.kafka_ui(
        tools.on_topic(entries), lambda value: json.dumps(json.loads(value), indent=2)
    ),
    "spaces": rewritten(),
    "pretty": rewritten(indent=2, ensure_ascii=False),
    "escapes": rewritten(separators=(",", ":")),
}


@pytest.mark.parametrize("file", sorted(SAVED.glob("ledger.*")), ids=lambda file: file.name)
def test_what_the_real_tools_printed_is_verified(file):
    report = run("audit", "--ledger", file, "--json").json
    assert (report["verdict"], report["events"]) == ("verified", 14)


@pytest.mark.parametrize("tool", tools.EXACT)
def test_entries_keep_their_exact_bytes_in_either_order(tool, entries, saved):
    messages, save = tools.on_topic(entries), tools.EXACT[tool]
    for data in save(messages), gzip.compress(save(messages[::-1])):
        assert run("export", "entries", *saved(data)).raw.splitlines() == entries
    assert run("replay", "r1", "--ledger", "-", "--json", stdin=data).json["verdict"] == "verified"


@pytest.mark.parametrize("tool", tools.EXACT)
def test_an_edit_or_a_removal_is_tampered_in_any_wrapping(tool, entries, saved):
    for forged in edited(entries), entries[:4] + entries[5:]:
        assert audit(saved(tools.EXACT[tool](tools.on_topic(forged))))[0] == "tampered"


@pytest.mark.parametrize("tool", REENCODED)
def test_reencoded_entries_are_incomplete_unless_they_were_edited_too(tool, entries, saved):
    source = saved(REENCODED[tool](entries))
    verdict, problem = audit(source)
    assert (verdict, "re-encoded" in problem) == ("incomplete", True)
    assert run("export", "wallet", *source, status=3).raw == b""
    assert audit(saved(REENCODED[tool](edited(entries))))[0] == "tampered"


def test_what_a_tool_may_have_lost_is_not_called_tampered(entries, saved):
    assert audit(saved(rewritten(sort_keys=True)(entries)))[0] == "incomplete"
    main = [entry for entry in entries if entry.startswith(b'{"v":1,"pit":"main"')]
    exact = resealed(main, b"1772395200000", b"%d" % (2**60 + 1))
    rounded = [entry.replace(b"%d" % (2**60 + 1), b"1152921504606847000") for entry in exact]
    assert audit(saved(REENCODED["Redpanda Console"](rounded)))[0] == "incomplete"


def test_an_edit_of_only_the_readable_copy_is_tampered(entries, saved):
    data = tools.redpanda_console(tools.on_topic(entries))
    for edit in (b'"stake": 1000', b'"stake": 1001'), (b'"genesis"', b'"event"'):
        assert audit(saved(data.replace(*edit)))[0] == "tampered"


def test_a_field_added_after_the_hash_is_an_edit(entries, saved):
    forged = [*entries[:3], entries[3][:-1] + b',"note":1}', *entries[4:]]
    for data in b"\n".join(forged), rewritten()(forged):
        assert audit(saved(data))[0] == "tampered"


def test_a_second_version_of_an_offset_is_not_dropped_as_a_repeat(entries, saved):
    both = tools.on_topic(entries) + tools.on_topic(edited(entries))
    assert audit(saved(tools.kafka_ui(both)))[0] != "verified"


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda value: None, "no value"), (lambda value: value[:90] + "...", "only the start")],
)
def test_a_value_that_the_tool_did_not_save_whole_is_incomplete(change, cause, entries, saved):
    messages = tools.on_topic(entries)
    messages[5] = replace(messages[5], value=change(messages[5].value))
    verdict, problem = audit(saved(tools.kafka_ui(messages)))
    assert (verdict, cause in problem) == ("incomplete", True)


def test_an_aborted_transaction_is_named(entries, saved):
    verdict, problem = audit(saved(tools.kcat_json(tools.on_topic(entries[:6] + entries[3:]))))
    assert (verdict, "read_committed" in problem) == ("incomplete", True)


def test_a_file_that_has_lost_its_end_is_incomplete(entries, saved):
    messages = tools.on_topic(entries)
    *lines, footer = tools.console_consumer(messages).splitlines(keepends=True)
    for data in (
        b"".join([*lines[:-2], footer]),
        tools.kcat_json(messages)[:-50],
        tools.kafka_ui(messages[::-1])[:-50],
        gzip.compress(b"".join(lines))[:-3],
    ):
        assert audit(saved(data))[0] == "incomplete"


def test_a_copy_of_another_topic_is_named():
    ran = run("audit", "--ledger", ROOT / "tests" / "ordinary-files" / "kcat.jsonl", status=2)
    assert "as in the events topic" in ran.err


@pytest.mark.parametrize(
    "remark",
    [
        b"^C",
        b"SLF4J: Class path contains multiple SLF4J bindings.",
        b"log4j:WARN Please initialize the log4j system properly.",
        b"org.apache.kafka.common.errors.TimeoutException: null",
    ],
)
def test_what_java_and_the_terminal_add_is_no_tampering(entries, saved, remark):
    footer = b"Processed a total of %d messages" % len(entries)
    for lines, verdict in (entries, "verified"), (edited(entries), "tampered"):
        assert audit(saved(b"\n".join([remark, *lines, remark, footer])))[0] == verdict


@pytest.mark.parametrize(
    "notice",
    [
        b"%4|1772395200.123|CONFWARN|rdkafka#consumer-1| [thrd:app]: acks is a producer property",
        b"%6|1772395200.123|FAIL|rdkafka#consumer-1| [thrd:kafka:9092/1]: Disconnected",
    ],
)
def test_a_notice_of_the_client_inside_kcat_is_no_tampering(entries, saved, notice):
    for lines, verdict in (entries, "verified"), (edited(entries), "tampered"):
        text = b"\n".join([*lines, b""])
        for at in 0, len(lines[0]) + 50, len(text):
            assert audit(saved(text[:at] + notice + b"\n" + text[at:]))[0] == verdict
