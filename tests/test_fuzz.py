"""Good files, damaged at random: a parser may give a result or a `RoundproofError`, and no more.

Every run has its own seed, so a failure repeats. FUZZ_RUNS=2000 searches further.
"""

import io
import json
import os
import re
import zipfile
from contextlib import suppress
from random import Random

import pytest
from openpyxl import Workbook

import roundproof
from roundproof_analysis.rule_toml import rules_as_toml
from roundproof_ledger.files.events import reading_events
from roundproof_ledger.files.terms import load_rules
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer, verifiers_in
from roundproof_ledger.sources import FileSource, reading
from roundproof_replay.rounds.evidence import verify
from roundproof_replay.trust import Trust
from roundproof_schemas.errors import RoundproofError
from roundproof_schemas.rules import Rules
from roundproof_services.amendments.round_lists import rounds_in
from tests.analysis.reconciliation.nights import HEADER, Night, usual_game
from tests.support.commands import run
from tests.support.kafka_tools import WITH_OFFSETS, on_topic
from tests.support.real_parts import ROOT

RUNS = int(os.environ.get("FUZZ_RUNS", "40"))
"""For the slowest parsers. Quicker ones get a multiple."""
GOLDEN = ROOT / "tests" / "golden" / "v1"
TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|[\w.+/=-]+')
AWKWARD = [
    *b'null true 0 -1 1.5 1e999 NaN "" [] {} [[]] {"":0} " \\ , ; = + [ ] { } < &'.split(),
    *(b"9" * 19, b"9" * 5000, b"[" * 2000, b'"\\ud800"', b'"\\u0000"', b'"%b"' % (b"x" * 300)),
    *(b'"0001-01-01T00:00:00+23:59"', b'"9999-12-31T23:59:59-23:59"', b"1979-05-27"),
    *(b"", b"\0", b"\xff", b"\r", b"\n", b"\t", b"\xef\xbb\xbf", "²".encode(), "\u2028".encode()),
]


def mutated(data, random):
    at = random.randrange(len(data) + 1)
    end = at + random.choice([1, 2, 8, 200])
    tokens = list(TOKEN.finditer(data))
    lines = data.splitlines(keepends=True)
    match random.randrange(10):
        case 0:
            return data[:at] + random.randbytes(1) + data[at + 1 :]
        case 1:
            return data[:at] + random.choice([b"", data[end:], data[at:end] + data[at:]])
        case 2:
            return data[:at] + random.choice(AWKWARD) + data[at:]
        case 3 if lines:
            lines.insert(random.randrange(len(lines)), random.choice(lines))
            del lines[random.randrange(len(lines))]
            return b"".join(lines)
        case 4 if random.random() < 0.3:
            return data.decode(errors="replace").encode(random.choice(["utf-16", "utf-32-be"]))
        case _ if tokens:  # Whole words, so that the damage gets past the syntax.
            old = random.choice(tokens)
            new = random.choice([random.choice(AWKWARD), random.choice(tokens)[0]])
            return data[: old.start()] + new + data[old.end() :]
    return data


@pytest.fixture
def fuzz(tmp_path):
    """Calls `read(path)` on the good bytes, and then on damaged copies of them."""

    def fuzz(good, read, times=1, pack=lambda data: data):
        path = tmp_path / "fuzzed"
        path.write_bytes(pack(good))
        read(path)
        for seed in range(RUNS * times):
            random, data = Random(seed), good
            for _ in range(random.choice([1, 1, 2, 4])):
                data = mutated(data, random)
            path.write_bytes(pack(data))
            try:
                with suppress(RoundproofError):
                    read(path)
            except Exception as error:
                error.add_note(f"Seed {seed}; the input is kept in {path}.")
                raise

    return fuzz


def golden(name):
    return (GOLDEN / name).read_bytes()


@pytest.mark.parametrize("as_array", [False, True])
def test_event_files(fuzz, tmp_path, as_array):
    def settle(path):
        ledger = tmp_path / "fuzzed.ledger"
        ledger.unlink(missing_ok=True)
        roundproof.settle(path, ledger)
        assert roundproof.replay("r1", ledger).verdict == "verified"

    events = golden("events.jsonl")
    if as_array:
        events = json.dumps(list(map(json.loads, events.splitlines())), indent=1).encode()
    fuzz(events, settle)


@pytest.mark.parametrize("tool", ["kcat -J", "console consumer with offsets", "Redpanda Console"])
@pytest.mark.slow
def test_saved_topics(fuzz, tool):
    def read(path):
        with reading_events(path) as batches:
            list(batches)

    def copy(path):
        with reading(FileSource(path)) as store:
            assert {data for pit in store.pits() for _, data in store.entries(pit)} <= set(entries)

    events, entries = golden("events.jsonl").splitlines(), golden("entries.jsonl").splitlines()
    fuzz(WITH_OFFSETS[tool](on_topic(events)[::-1]), read)
    fuzz(WITH_OFFSETS[tool](on_topic(entries)[::-1]), copy)


@pytest.mark.slow
def test_exports(fuzz):
    entries = golden("entries.jsonl")
    trust = "--checkpoint", GOLDEN / "checkpoint.note", "--trust", GOLDEN / "verifier.pub"

    def audit(path):
        if run("audit", "--ledger", path, *trust, status=None).status == 0:
            assert run("export", "entries", "--ledger", path).raw == entries

    fuzz(entries, audit)


def test_a_changed_checkpoint_is_never_believed(fuzz):
    trust, signed = (
        Trust.of([str(GOLDEN / "verifier.pub")]),
        Checkpoint.load(GOLDEN / "checkpoint.note"),
    )

    def believe(path):
        found = trust.believe(Checkpoint.load(path)).checkpoint
        assert (found.pit, found.size, found.root) == (signed.pit, signed.size, signed.root)

    fuzz(golden("checkpoint.note"), believe, 10)


def test_a_changed_key_is_never_taken_for_another(fuzz):
    verifier = golden("verifier.pub").strip()

    def read(path):
        assert {str(key) for key in verifiers_in(str(path))} == {verifier.decode()}

    fuzz(verifier, read, 10)


def test_private_keys(fuzz, tmp_path):
    verifier = Signer.create("audit.example", tmp_path / "key").verifier

    def read(path):
        assert Signer.load(path).verifier == verifier

    fuzz((tmp_path / "key").read_bytes(), read, 10)


@pytest.mark.parametrize("name", ["evidence-round.json", "evidence-player.json"])
def test_changed_evidence_never_verifies(fuzz, name):
    trust, claims = Trust.of([str(GOLDEN / "verifier.pub")]), json.loads(golden(name))
    assert verify(GOLDEN / name, trust).verdict == "verified"

    def read(path):
        if verify(path, trust).verdict == "verified":
            assert json.loads(path.read_bytes()) == claims

    fuzz(golden(name), read, 5)


@pytest.mark.parametrize("write", [rules_as_toml, Rules.model_dump_json])
def test_rule_files(fuzz, tmp_path, write):
    def read(path):
        rules = load_rules(path)
        (tmp_path / "again").write_text(rules_as_toml(rules), "utf-8")
        assert load_rules(tmp_path / "again") == rules

    fuzz(write(Rules.default()).encode(), read, 5)


@pytest.mark.parametrize("form", [(), ("--json",), ("--csv",)], ids=["table", "json", "csv"])
def test_round_lists(fuzz, form):
    fuzz(run("find", "--ledger", GOLDEN / "entries.jsonl", *form).raw, rounds_in, 10)


def reconciler(night):
    def reconcile(path):
        ran = run("reconcile", path, "--ledger", night.ledger, "--operator", "acme", status=None)
        assert ran.status in (0, 1) or (ran.status, ran.err.count("\n")) == (2, 1), ran.err

    return reconcile


@pytest.mark.slow
def test_books_as_text(fuzz, tmp_path):
    night = Night(tmp_path, usual_game())
    fuzz(night.text().encode(), reconciler(night))


def workbook_with(night, part):
    """One part of a good workbook, and a function that packs the workbook with another."""
    book, saved = Workbook(), io.BytesIO()
    for row in HEADER, *([*row[:3], float(row[3])] for row in night.rows):
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}

    def pack(data):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in (parts | {part: data}).items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return packed.getvalue()

    return parts[part], pack


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/workbook.xml", "the zip itself"])
@pytest.mark.slow
def test_workbooks(fuzz, tmp_path, part):
    night = Night(tmp_path, usual_game())
    good, pack = workbook_with(night, part if part.endswith(".xml") else "xl/workbook.xml")
    if part.endswith(".xml"):
        fuzz(good, reconciler(night), pack=pack)
    else:
        fuzz(pack(good), reconciler(night))


@pytest.mark.parametrize(
    ("at", "value"),
    [(6, 99), (8, 1), (10, 99), (10, 12), (10, 14)],
    ids=["version", "password", "method", "bzip2", "lzma"],
)
def test_a_workbook_whose_zip_cannot_be_unpacked_is_refused(tmp_path, at, value):
    night = Night(tmp_path, usual_game())
    good, pack = workbook_with(night, "xl/workbook.xml")
    book = bytearray(pack(good))
    for header in re.finditer(b"PK\x01\x02", bytes(book)):
        book[header.start() + at] = value
    assert "damaged, or no .xlsx" in night.refusal(book=bytes(book))
