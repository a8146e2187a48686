"""Volumes, and a file that leans on them, must answer exactly as the whole ledger file does."""

import json
import subprocess
from collections import deque
from functools import partial
from threading import Barrier, current_thread, main_thread

import pytest
import zstandard

from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.checks.indexes import check_checksums, full_check
from roundproof_ledger.store.hold_index import all_holds, hold_row
from roundproof_ledger.store.search import queries
from roundproof_ledger.store.search.spellings import Spellings
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import pages
from roundproof_ledger.volumes.locations import Directory
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from tests.support.commands import run
from tests.support.real_parts import program
from tests.support.volumes import Shelved, rough_night


@pytest.fixture(scope="module")
def shelved(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # So that its trees are several pages deep.
        patch.setattr(pages, "LEAF_ROWS", 16)
        patch.setattr(pages, "BRANCH_ROWS", 4)
        return Shelved(tmp_path_factory.mktemp("shelved"), rough_night(), entries=90)


@pytest.fixture(scope="module", params=["location", "thin", "empty"])
def place(request, shelved):
    if request.param == "location":
        return shelved.location
    return shelved.thin(3 if request.param == "thin" else 0)


@pytest.fixture
def both(shelved, place):
    with Store.reading(shelved.ledger) as whole, Store.reading(place) as store:
        yield whole, store


def test_the_night_is_rough_enough(shelved):
    with Store.reading(shelved.ledger) as whole:
        assert len(whole.pits()) == 2
        assert {row.resolved is None for pit in whole.pits() for row in all_holds(whole, pit)} == {
            True,
            False,
        }
        assert any(map(whole.open_rounds, whole.pits()))
    assert len(shelved.files(".jsonl.zst", "pit-1")) > 21


def test_the_files_are_the_lines_of_an_export(shelved):
    def text_of(path):
        with path.open("rb") as file:
            return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()

    exported = run("export", "entries", "--ledger", shelved.ledger).raw
    assert b"".join(map(text_of, shelved.files(".jsonl.zst"))) == exported


def test_plain_zstd_unpacks_them(tmp_path):
    shelved = Shelved(tmp_path, rough_night(20), entries=1000)
    command = [program("zstd", "apt install zstd"), "-dc", *shelved.files(".jsonl.zst")]
    exported = run("export", "entries", "--ledger", shelved.ledger).raw
    assert subprocess.run(command, capture_output=True, check=True).stdout == exported


def test_a_volume_ends_with_all_that_an_event_caused(shelved):
    with Store.reading(shelved.ledger) as whole:
        for manifest in (json.loads(path.read_bytes()) for path in shelved.files(".json")):
            assert manifest["last"] - manifest["first"] < 90
            assert b'"cause"' not in whole.data(manifest["pit"], manifest["first"])


def test_entries_and_proofs(both):
    whole, store = both
    assert store.pits() == whole.pits()
    for pit, size in whole.sizes().items():
        for start in (1, 2, 256, 257, size - 1, size, size + 1):
            assert list(store.entries(pit, start)) == list(whole.entries(pit, start))
        ours, theirs = Tree(store, pit), Tree(whole, pit)
        for seq in range(1, size + 1, 37):
            assert store.data(pit, seq) == whole.data(pit, seq)
            assert ours.proof(seq, size) == theirs.proof(seq, size)
            assert ours.root(seq) == theirs.root(seq)
        assert store.meter(store.head(pit)) == whole.meter(whole.head(pit))


def test_rounds_and_holds(both):
    whole, store = both
    for pit, round_id in whole.sql.execute("SELECT pit, round FROM rounds WHERE round != ''"):
        assert store.pits_with_round(round_id) == whole.pits_with_round(round_id)
        entries = (each.round_entries(each.head(pit), round_id) for each in both)
        assert next(entries) == next(entries)
    assert store.pits_with_round("never") == []
    for pit in whole.pits():
        assert store.open_rounds(pit) == whole.open_rounds(pit)
        assert list(all_holds(store, pit)) == list(all_holds(whole, pit))
        assert all(hold_row(store, pit, row.id) == row for row in all_holds(whole, pit))


def test_searches(both):
    whole, store = both

    def same(ask, *arguments, **options):
        found = list(ask(whole, *arguments, **options))
        assert list(ask(store, *arguments, **options)) == found, arguments
        return found

    (operator,) = whole.sql.execute("SELECT min(operator) FROM wallets").fetchone()
    terms = whole.sql.execute("SELECT pit, field, value, max(at) FROM lookups GROUP BY 1, 2, 3")
    for count, (pit, field, value, at) in enumerate(terms):
        if field == "debit" and count % 20:
            continue
        hits = partial(same, queries.hits_between, pit, (field, value))
        assert hits("", "9", operator=None, newest_first=True)
        hits("2026", at, operator=operator, newest_first=False)
        assert same(queries.seqs_at, pit, (field, value), at)
        if field == "debit":
            same(queries.entries_with_debit, operator, value)
        elif field == "case":
            assert same(queries.cases_under, pit, value)
            assert store.case_entries(pit, value) == whole.case_entries(pit, value)
        elif field == "player":
            assert Spellings(store, pit, "player").of(value.upper()) == [value]
    for pit, size in whole.sizes().items():
        assert same(queries.seqs_before, pit, "figures", size - 50, 25)
    pit, round_id = whole.sql.execute("SELECT pit, max(round) FROM rounds").fetchone()
    assert Spellings(store, pit, "round").of(round_id.upper()) == [round_id]


@pytest.mark.parametrize("volumes_kept", [0, 1, 5])
def test_a_file_that_has_let_go_is_small_and_passes_a_full_check(shelved, volumes_kept):
    thin = shelved.thin(volumes_kept)
    assert thin.stat().st_size < shelved.ledger.stat().st_size / 2
    with Store.reading(thin) as store:
        deque(full_check(store), maxlen=0)
        check_checksums(store, None)


def test_a_distant_store_is_asked_about_older_runs_at_once(shelved, monkeypatch):
    volumes, read = Volumes.at(shelved.location), Directory.read
    older = PitVolumes(volumes, "pit-1", volumes.sealed("pit-1", 19).bookmark)
    expected = list(older.rows("rounds"))
    volumes = Volumes.at(shelved.location)
    volumes.is_distant, older = True, PitVolumes(volumes, "pit-1", older.bookmark)
    roots = {run.root.offset for run in older.manifest.runs[:-1]}
    together = Barrier(len(older.manifest.runs) - 1, roots.clear)

    def read_together(self, name, offset=0, length=None):
        if offset in roots and current_thread() is not main_thread():
            together.wait(30)
        return read(self, name, offset, length)

    monkeypatch.setattr(Directory, "read", read_together)
    assert older.row(*expected[0][:2]) == expected[0]
    assert (together.parties, roots) == (3, set())
    assert list(older.rows("rounds")) == expected


def test_a_round_is_fetched_by_ranges(tmp_path, bucket, relay):
    shelved = Shelved(tmp_path, rough_night(400), bucket, entries=5000)
    round_id = run("find", "--ledger", shelved.ledger, "--json").lines[200]["round"]
    expected = run("replay", round_id, "--ledger", shelved.ledger, "--json").json
    relay.forget()
    assert run("replay", round_id, "--ledger", bucket, "--json").json == expected
    for_a_round = relay.fetched_bytes
    relay.forget()
    run("export", "entries", "--ledger", bucket)
    assert for_a_round < relay.fetched_bytes / 8
    verified = run("replay", round_id, "--ledger", bucket, "--trust", shelved.verifier)
    assert "audit.example" in verified.out
