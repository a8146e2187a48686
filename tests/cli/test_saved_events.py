"""`settle` on what Kafka's tools save of the events topic."""

import gzip
import json
import subprocess
import tracemalloc
import zlib
from dataclasses import replace

import pytest

from roundproof_ledger.files import text as text_files
from roundproof_ledger.files.events import reading_events
from tests.support import kafka_tools as tools
from tests.support.cases import simulated
from tests.support.commands import COMMAND, run, wait_for
from tests.support.real_parts import ROOT

ORDINARY, SAVED = ROOT / "tests" / "ordinary-files", ROOT / "tests" / "saved-topics"
EVENTS = simulated(4, pits=2)
MESSAGES = tools.on_topic(EVENTS)
PLAIN = b"\n".join(EVENTS) + b"\n"


@pytest.fixture
def read(tmp_path):
    """The events' bytes, by pit, since only each pit's own order matters."""

    def read(data):
        (tmp_path / "saved").write_bytes(data)
        with reading_events(tmp_path / "saved") as batches:
            return by_pit([text for batch in batches for _, text in batch])

    return read


@pytest.fixture
def refusal(tmp_path):
    def refusal(data):
        (tmp_path / "saved").write_bytes(data)
        return run("settle", tmp_path / "saved", "--ledger", tmp_path / "ledger", status=2).err

    return refusal


def by_pit(texts):
    return sorted(texts, key=lambda text: json.loads(text)["pit"])


def wallet_of(data, ledger):
    run("settle", "-", "--ledger", ledger, stdin=data)
    return run("export", "wallet", "--ledger", ledger).lines


def test_the_ordinary_kcat_file_gives_the_instructions_of_its_events(tmp_path):
    run("settle", ORDINARY / "kcat.jsonl", "--ledger", tmp_path / "l")
    (paid,) = run("export", "wallet", "--ledger", tmp_path / "l").lines
    assert (paid["kind"], paid["staked"], paid["amount"]) == ("settlement", 3500, 20500)


@pytest.mark.parametrize("chunk", [7, 1 << 20])
@pytest.mark.parametrize("file", sorted(SAVED.glob("events.*")), ids=lambda file: file.name)
def test_what_the_real_tools_printed_is_read(file, chunk, read, monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", chunk)
    assert read(file.read_bytes()) == (ORDINARY / "night.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("tool", tools.EXACT)
def test_every_event_keeps_its_exact_bytes(tool, read, monkeypatch):
    saved = tools.EXACT[tool](MESSAGES)
    assert read(saved) == read(gzip.compress(saved)) == by_pit(EVENTS)
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 101)
    assert read(saved.decode().replace("\n", "\r\n").encode("utf-16")) == by_pit(EVENTS)


@pytest.mark.parametrize("tool", tools.WITH_OFFSETS)
def test_offsets_put_a_listing_back_in_order_from_a_file_or_a_pipe(tool, read, tmp_path):
    newest_first = tools.WITH_OFFSETS[tool](MESSAGES[::-1])
    assert read(newest_first) == by_pit(EVENTS)
    assert wallet_of(newest_first, tmp_path / "a") == wallet_of(PLAIN, tmp_path / "b") != []


def test_events_that_redpanda_console_parsed_settle_alike(tmp_path):
    saved = tools.redpanda_console(MESSAGES[::-1], raw=False)
    assert wallet_of(saved, tmp_path / "a") == wallet_of(PLAIN, tmp_path / "b") != []


def test_a_reordering_is_announced_and_can_be_declined(tmp_path):
    saved = tools.kafka_ui(MESSAGES[::-1])
    assert "offsets" in run("settle", "-", "--ledger", tmp_path / "a", stdin=saved).err
    ran = run("settle", "-", "--ledger", tmp_path / "b", "--as-is", stdin=saved)
    assert (ran.err, "no_rules" in ran.out) == ("", True)


def test_pages_that_overlap_are_joined(read):
    assert read(tools.kafka_ui(MESSAGES[:30:-1]) + tools.kafka_ui(MESSAGES[40::-1])) == by_pit(
        EVENTS
    )


def test_a_pit_that_was_spread_over_partitions_follows_the_brokers_times(read):
    spread = [
        replace(each, partition=number % 3, offset=number, timestamp=number)
        for number, each in enumerate(MESSAGES)
    ]
    assert read(tools.kcat_json(spread[::-1])) == by_pit(EVENTS)


@pytest.mark.parametrize(("shift", "later_ms"), [(0, 0), (1000, 86_400_000)])
def test_offsets_of_a_topic_that_was_made_again_move_nothing(shift, later_ms, read):
    old = [replace(each, offset=each.offset + shift) for each in tools.on_topic(EVENTS[:50])]
    new = tools.on_topic(EVENTS[50:], old[0].timestamp + later_ms)
    assert read(tools.kcat_json(old + new)) == by_pit(EVENTS)


@pytest.mark.parametrize("tool", tools.WITH_OFFSETS)
def test_the_limit_is_on_the_event_and_not_on_its_wrapping(tool, read, refusal):
    def of_size(size):
        start = EVENTS[0][:-1] + b',"meta":{"a":"'
        return (start + b'\\"' * ((size - len(start) - 4) // 2)).ljust(size - 3) + b'"}}'

    save = tools.WITH_OFFSETS[tool]
    assert read(save(tools.on_topic([of_size(65_536)]))) == [of_size(65_536)]
    assert "larger than the 64 KiB" in refusal(save(tools.on_topic([of_size(65_537)])))


@pytest.mark.parametrize("tool", tools.WITH_OFFSETS)
def test_a_tombstone_stops_the_run_like_any_malformed_record(tool, refusal):
    messages = [*MESSAGES[:5], replace(MESSAGES[5], value=None), *MESSAGES[6:]]
    err = refusal(tools.WITH_OFFSETS[tool](messages))
    assert "tombstone" in err
    assert "5 events were taken" in err


def test_a_bad_event_is_named_by_its_offset(refusal):
    saved = tools.kcat_json([MESSAGES[0], replace(MESSAGES[0], offset=9, value='{"id":"cafe"}')])
    err = refusal(saved.replace(b"cafe", b"caf\xe9"))
    assert "line 2 (partition 0, offset 9): it is not UTF-8 text (byte 0xe9" in err


def test_nothing_is_taken_from_a_newest_first_listing_that_has_lost_its_end(refusal, tmp_path):
    assert "0 events were taken" in refusal(tools.kafka_ui(MESSAGES[::-1])[:-2000])
    assert not (tmp_path / "ledger").exists()


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("name", ["payload", "value", "Value"])
def test_an_event_with_a_field_of_an_envelope_is_still_malformed(name, first, refusal):
    event, extra = json.loads(EVENTS[0]), {name: EVENTS[0].decode(), "partition": 0, "offset": 0}
    text = json.dumps(extra | event if first else event | extra)
    assert f"{name}: is not a known field" in refusal(text.encode())


@pytest.mark.parametrize("before", ["# ", "//", ",", "FAILED: ", "other:", "#main\t", "\xa0", "% "])
def test_text_that_no_consumer_prints_is_not_passed_over(before, refusal):
    assert "line 2: it is not a JSON object" in refusal(
        b"%b\n%b%b\n" % (EVENTS[0], before.encode(), EVENTS[1])
    )


def test_a_footer_shows_that_lines_were_lost_but_allows_joined_files(read, refusal):
    assert read(EVENTS[0] + b"\n" + tools.console_consumer(MESSAGES[1:])) == by_pit(EVENTS)
    second = tools.console_consumer(MESSAGES[5:15]).splitlines(keepends=True)
    err = refusal(tools.console_consumer(MESSAGES[:5]) + b"".join(second[1:]))
    assert "printed 10 messages, but the file has only 9" in err


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"% ERROR: Local: Broker transport failure\n", "records may be missing"),
        (b'Value,Offset,Key,Partition\n"{""v"":1}",0,main,3\n', "CSV export"),
        (tools.kcat_json([replace(MESSAGES[0], offset=None)]), "is not a whole number"),
        ("\u200b".encode() + EVENTS[0], "U+200B ZERO WIDTH SPACE"),
        ((SAVED / "ledger.kcat-json").read_bytes(), "as in the ledger topic"),
        ((ROOT / "tests/golden/v1/wallet.jsonl").read_bytes(), "as in the wallet topic"),
        (tools.redpanda_console(MESSAGES[:1], False, lambda _: ""), "left out its value"),
        (tools.redpanda_console(MESSAGES[:1], shown=lambda _: {}), "not what its `rawPayload`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_settled_is_named(data, cause, refusal):
    assert cause in refusal(data)


def test_files_that_were_joined_after_gzip_are_read(read):
    packed = gzip.compress(PLAIN[:999]) + gzip.compress(PLAIN[999:]) + bytes(512)
    assert read(packed) == by_pit(EVENTS)


def test_nothing_is_taken_from_a_gzip_file_that_is_cut_or_damaged(refusal, tmp_path):
    stored = gzip.compress(PLAIN, compresslevel=0)
    assert "cut short" in refusal(stored[:-4])
    assert "damaged" in refusal(stored.replace(b'"amount":1', b'"amount":2'))
    assert "damaged" in refusal(stored + b"more")
    assert not (tmp_path / "ledger").exists()


def test_gzip_is_unpacked_a_little_at_a_time(read):
    packed = gzip.compress(b"\n" * 60_000_000 + PLAIN, compresslevel=6)
    tracemalloc.start()
    try:
        assert read(packed) == by_pit(EVENTS)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def flushed_gzip(data):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.slow
@pytest.mark.parametrize(
    "data", [PLAIN, flushed_gzip(tools.kcat_json(MESSAGES))], ids=["plain", "kcat"]
)
def test_a_pipe_is_settled_while_it_is_still_open(data, tmp_path):
    def settled():
        ran = run("audit", "--ledger", tmp_path / "l", "--json", status=None)
        return ran.status == 0 and ran.json["events"] == len(EVENTS)

    command = [*COMMAND, "settle", "-", "--ledger", tmp_path / "l"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as settle:
        settle.stdin.write(data)
        wait_for(settled, "the events that have arrived")
