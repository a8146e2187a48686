"""Whatever is lost or changed in a location is a finding that names its file."""

import json
import shutil
import threading

import pytest
from msgspec import msgpack, structs

from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.drafts import Draft
from roundproof_ledger.volumes.blocks import packed, unpacked
from roundproof_ledger.volumes.documents import (
    File,
    Manifest,
    MarkedPit,
    Span,
    Watermark,
    hash_of,
    opened,
    signed,
)
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.volumes import large_files, unfinished
from tests.support.cases import as_bytes, settled
from tests.support.commands import by_pit, run
from tests.support.forged_volumes import file_of, lines_of, overpaid, sign_again, volumes_of
from tests.support.forgery import execute, sealed
from tests.support.play import Game
from tests.support.volumes import Keyed, Shelved, rough_night

ENTRIES, INDEX, MANIFEST = ".jsonl.zst", ".index", ".manifest.json"


def files(location, ending, pit="pit-1"):
    return sorted(location.glob(f"pits/{pit}/*/*{ending}"))


def audit(place, *options, status=1):
    return run("audit", "--ledger", place, "--json", *options, status=status).json


def named(report, *paths):
    """Whether there is one finding for each, and no other."""
    problems = [each["problem"] for each in report["findings"]]
    assert len(problems) == len(paths), problems
    return all(any(str(path) in each for each in problems) for path in paths)


def edit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


def mark(location, key, number=1, offset=9000, **sizes):
    """A watermark at each pit's end, unless `sizes` has its volume and size."""
    volumes, signer, pits = Volumes.at(location), Signer.load(key), {}
    for pit in volumes.pits():
        volume, size = sizes.get(pit.replace("-", "_"), (None, None))
        bookmark = (volumes.sealed(pit, volume) if volume else volumes.latest(pit)).bookmark
        pits[pit] = MarkedPit(size or bookmark.last, bookmark)
    watermark = Watermark(1, "T", 0, number, offset, "pit-1", pits, str(signer.verifier))
    name = f"watermarks/T/0/000000/{number:08}.json"
    volumes.location.create(name, signed(watermark, signer))
    return location / name


@pytest.mark.parametrize("volumes_kept", [None, 0, 2])
def test_volumes_give_the_report_of_the_whole_file(shelved, volumes_kept):
    place = shelved.location if volumes_kept is None else shelved.thin(volumes_kept)
    whole, report = audit(shelved.ledger, status=0), audit(place, status=0)
    assert whole | {"scope": []} == report | {"scope": []}
    trusted = audit(place, "--trust", shelved.verifier, status=0)
    assert all(pit["signed_by"] == "audit.example" for pit in trusted["pits"])
    assert any(pit["not_covered"] for pit in trusted["pits"]) == bool(volumes_kept)


@pytest.mark.parametrize("harm", [edit, cut, lambda path: path.unlink()])
@pytest.mark.parametrize("ending", [ENTRIES, INDEX, MANIFEST])
@pytest.mark.parametrize("which", [0, 3, -1])
def test_a_damaged_file_is_one_finding_that_names_it(shelved, location, which, ending, harm):
    mark(location, shelved.key)
    harm(path := files(location, ending)[which])
    report = audit(location, "--pit", "pit-1")
    assert report["verdict"] == "tampered"
    assert named(report, path)


def test_one_fault_hides_no_other(location):
    paths = [
        files(location, ENTRIES)[0],
        files(location, INDEX)[1],
        files(location, MANIFEST)[2],
        files(location, ENTRIES)[-1],
        files(location, INDEX, "pit-2")[-1],
    ]
    for path in paths:
        edit(path)
    assert named(audit(location), *paths)


@pytest.mark.parametrize("spoilt", [None, ENTRIES, INDEX, MANIFEST])
def test_a_forged_payment_is_found_behind_a_damaged_volume(shelved, tmp_path, spoilt):
    lines, seq = overpaid(lines_of(shelved.ledger), after=600)
    forged = volumes_of(file_of(lines, tmp_path / "forged"), shelved.key, tmp_path / "v", 190)
    if spoilt:
        files(forged, spoilt)[0 if spoilt == ENTRIES else 2].unlink()
    findings = audit(forged, "--trust", shelved.verifier)["findings"]
    wrong = [each for each in findings if each["verdict"] == "mismatch"]
    assert (wrong[0]["seq"], wrong[0]["field"]) == (seq, "instruction.amount")
    assert spoilt or str(files(forged, ENTRIES)[3]) in wrong[0]["problem"]


def test_a_round_that_is_played_again_as_if_new_is_found(shelved, tmp_path):
    game = Game()
    for name in ("r1", "r2", "r3", "r4"):
        game.play(round=name)
    game.open("r5")
    *lines, last = lines_of(settled(tmp_path, game.events), "main")
    secret = bytes.fromhex(json.loads(lines[0])["secret"])
    again = sealed(json.loads(last.replace(b"r5", b"r1")), secret)
    forged = volumes_of(file_of([*lines, again], tmp_path / "f"), shelved.key, tmp_path / "v", 10)
    (finding, *_) = audit(forged)["findings"]
    assert (finding["verdict"], finding["seq"]) == ("mismatch", len(lines) + 1)


@pytest.mark.parametrize("lie", ["state", "rounds"])
def test_a_signed_index_that_lies_is_the_only_finding(shelved, tmp_path, lie):
    state, rows = Draft.state, Draft.rows

    def with_other_numbers(draft):
        its = state(draft)
        wallets = {operator: seq + (draft.first > 300) for operator, seq in its.wallets.items()}
        return structs.replace(its, wallets=wallets)

    def without_rounds(draft, its):
        is_hidden = 300 < draft.first < 500
        return [row for row in rows(draft, its) if not (row[0] == "rounds" and is_hidden)]

    ledger = file_of(lines_of(shelved.ledger), tmp_path / "one")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Draft, *(("state", with_other_numbers), ("rows", without_rounds))[lie != "state"]
        )
        forged = volumes_of(ledger, shelved.key, tmp_path / "v", 190)
    report = audit(forged, "--trust", shelved.verifier)
    assert named(report, files(forged, INDEX)[2])
    assert lie in report["findings"][0]["problem"]


@pytest.mark.parametrize("which", [0, 2, -1])
def test_a_manifest_that_another_key_signed_again(shelved, location, tmp_path, which):
    stranger = Keyed(tmp_path, "stranger.example")
    sign_again(path := files(location, MANIFEST)[which], Manifest, stranger.key)
    report = audit(location, "--trust", shelved.verifier)
    assert all(str(path) in each["problem"] for each in report["findings"])


def test_a_volume_of_another_history_under_the_same_key(shelved, location, tmp_path):
    other = volumes_of(settled(tmp_path, rough_night(60)), shelved.key, tmp_path / "other", 190)
    for ending in (ENTRIES, INDEX, MANIFEST):
        shutil.copy(files(other, ending)[-1], files(location, ending)[-1])
    finding, *_ = audit(location, "--trust", shelved.verifier)["findings"]
    assert str(files(location, MANIFEST)[-1]) in finding["problem"]


def test_the_wrong_key_proves_nothing_and_a_new_key_vouches_for_the_old(tmp_path):
    game, new = Game(), Keyed(tmp_path, "new.example")
    game.play()
    shelved = Shelved(tmp_path, game.events)
    assert "new.example" not in str(audit(shelved.location, "--trust", new.verifier, status=3))
    game.play(round="r2")
    settled(tmp_path, as_bytes(game.events))
    run("archive", "--ledger", shelved.ledger, *new.sealing(shelved.location))
    audit(shelved.location, "--trust", new.verifier, status=0)
    audit(shelved.location, "--trust", shelved.verifier, status=1)


def test_a_last_volume_without_its_manifest_is_not_verified(location, monkeypatch):
    manifest = files(location, MANIFEST)[-1]
    aside = manifest.rename(location / "aside")
    report = audit(location, status=3)
    assert named(report, manifest)
    assert report["pits"][0]["verdict"] == "incomplete"
    monkeypatch.setattr(unfinished, "PATIENCE_SECONDS", 60)
    archiver = threading.Timer(1, aside.rename, [manifest])
    archiver.start()
    audit(location, status=0)
    archiver.join()


@pytest.mark.parametrize("lost", ["tail", "pit"])
def test_what_has_gone_without_trace_is_missed_by_its_witnesses(shelved, location, tmp_path, lost):
    note, manifest = tmp_path / "note", files(location, MANIFEST)[-1]
    note.write_bytes(run("checkpoint", "--ledger", location, "--pit", "pit-1").raw)
    watermark = mark(location, shelved.key)
    for path in files(location, "" if lost == "pit" else manifest.name[:8] + ".*"):
        path.unlink()
    assert named(audit(location), manifest)
    watermark.unlink()
    report = audit(location, "--checkpoint", note, "--trust", shelved.verifier, status=3)
    assert "cut off" in report["findings"][0]["problem"]


def test_a_location_that_has_lost_all_of_its_pits_or_manifests(shelved, location):
    manifests = files(location, MANIFEST)
    for path in manifests:
        path.unlink()
    assert named(audit(location), *manifests)
    assert named(audit(location, "--pit", "pit-1"), *manifests)
    watermark = mark(shutil.copytree(shelved.location, location, dirs_exist_ok=True), shelved.key)
    for pit in (location / "pits").iterdir():
        shutil.rmtree(pit)
    assert len(audit(location)["findings"]) == 2
    watermark.unlink()
    assert "no volumes" in run("audit", "--ledger", location, status=2).err


def test_a_large_index_is_read_in_parts(location, monkeypatch):
    monkeypatch.setattr(large_files, "BYTES_PER_READ", 1000)
    audit(location, status=0)
    empty, longer, edited, *_ = files(location, INDEX)
    empty.write_bytes(b"")
    longer.write_bytes(longer.read_bytes() + b"\0")
    edit(edited)
    assert named(audit(location), empty, longer, edited)


def test_a_gap_is_named_once_however_long(location):
    (folder := location / "pits/pit-1/999999").mkdir()
    (folder / "99999999.index").write_bytes(b"")
    report = run("audit", "--ledger", location, "--json", status=1).json
    assert len(report["findings"]) < 6


def test_files_that_are_not_ours_do_no_harm(shelved, location):
    mark(location, shelved.key)
    folders = "", "pits", "pits/pit-1", "pits/pit-1/000000", "watermarks", "watermarks/T/0/000000"
    for folder in folders:
        for name in ("README.txt", ".DS_Store", "00000001.index.bak", "Thumbs.db"):
            (location / folder / name).write_text("?")
        (location / folder / "lost+found").mkdir()
    (location / "pits/empty").mkdir()
    assert len(audit(location, "--trust", shelved.verifier, status=0)["pits"]) == 2


def test_watermarks_must_be_whole_trusted_and_in_order(shelved, location, tmp_path):
    first = mark(location, shelved.key, 1, 100, pit_1=(2, None), pit_2=(2, None))
    second = mark(location, shelved.key, 2, 200)
    audit(location, "--trust", shelved.verifier, status=0)
    sign_again(first, Watermark, shelved.key, offset=300)
    assert named(audit(location), first)
    first.unlink()
    assert named(audit(location), first)
    mark(location, shelved.key, 1, 100, pit_1=(2, 5))
    assert named(audit(location), first)
    edit(first)
    assert named(audit(location), first)
    first.unlink()
    mark(location, shelved.key, 1, 100, pit_1=(2, None))
    sign_again(second, Watermark, Keyed(tmp_path, "stranger.example").key)
    assert named(audit(location, "--trust", shelved.verifier), second)


def test_a_thin_file_answers_for_its_volumes_and_its_own_rows(tmp_path):
    shelved = Shelved(tmp_path, rough_night(20), entries=100)
    thin, damaged = shelved.thin(1), shelved.files(ENTRIES, "pit-1")[1]
    execute(thin, "DELETE FROM rounds WHERE pit = 'pit-1' AND opened < 100")
    edit(damaged)
    assert named(audit(thin), damaged, "`rounds`")
    shelved.location.rename(tmp_path / "unmounted")
    ran = run("audit", "--ledger", thin, "--json", status=3)
    assert "no directory of volumes" in ran.err
    assert not ran.out


def test_a_store_that_is_away_is_no_finding(tmp_path, bucket, relay, in_stretches):
    shelved = Shelved(tmp_path, rough_night(20), bucket, entries=200)
    in_stretches(in_processes=True)
    audit(bucket, "--trust", shelved.verifier, status=0)
    relay.is_away = True
    ran = run("audit", "--ledger", bucket, "--json", status=3)
    assert "cannot be reached" in ran.err
    assert not ran.out


def test_only_sound_volumes_get_a_checkpoint(shelved, location):
    ask = "checkpoint", "--pit", "pit-1"
    note = run(*ask, "--ledger", shelved.ledger, "--key", shelved.key).out
    assert run(*ask, "--ledger", location).out == note
    assert run(*ask, "--ledger", location, "--key", shelved.key).out == note
    run(*ask, "--ledger", location, "--key", shelved.key, "--store", status=2)
    edit(path := files(location, ENTRIES)[1])
    assert str(path) in run(*ask, "--ledger", location, "--key", shelved.key, status=1).err


def test_lost_indexes_are_made_again_under_the_same_manifests(shelved, location, tmp_path):
    mark(location, shelved.key)
    sound = {path.relative_to(location): path.read_bytes() for path in location.rglob("0*.*")}
    for path in files(location, INDEX):
        path.unlink()
    assert "again: 0" not in run("reindex", "--ledger", location, "--out", location).out
    edit(damaged := files(location, INDEX)[3])
    assert str(damaged) in run("reindex", "--ledger", location, "--out", location, status=1).err
    new = tmp_path / "new"
    assert "again: 1." in run("reindex", "--ledger", location, "--out", new).out
    assert {path.relative_to(new): path.read_bytes() for path in new.rglob("0*.*")} == sound


@pytest.mark.parametrize("source", ["location", "no indexes", "thin", "damaged entries"])
def test_volumes_can_be_written_out_anew(shelved, location, tmp_path, source):
    new, key = tmp_path / "new", Keyed(tmp_path, "new.example")
    command = "archive", "--ledger", shelved.thin(1) if source == "thin" else location
    for path in files(location, INDEX, "*") if source == "no indexes" else ():
        path.unlink()
    if source == "damaged entries":
        edit(files(location, ENTRIES)[1])
        run(*command, *key.sealing(new, 500), status=1)
        assert not files(new, "", "*")
        return
    run(*command, *key.sealing(new, 500))
    audit(new, "--trust", key.verifier, status=0)
    old = run("export", "entries", "--ledger", shelved.ledger).raw
    assert by_pit(run("export", "entries", "--ledger", new).raw) == by_pit(old)


def test_a_signed_state_with_no_entries_does_not_hide_its_pit(shelved, location):
    path, index = files(location, MANIFEST)[-1], files(location, INDEX)[-1]
    start, data = opened(path.read_bytes(), Manifest, "").state.offset, index.read_bytes()
    state = packed(msgpack.encode(msgpack.decode(unpacked(data[start:])) | {"entries": {}}))
    index.write_bytes(data := data[:start] + state)
    spans = {
        "index": File(len(data), hash_of(data)),
        "state": Span(start, len(state), hash_of(state)),
    }
    sign_again(path, Manifest, shelved.key, **spans)
    assert named(audit(location, "--trust", shelved.verifier), index)


def test_a_file_must_be_as_long_as_its_manifest_says(shelved, location):
    path = files(location, MANIFEST)[-1]
    entries = opened(path.read_bytes(), Manifest, "").entries
    sign_again(path, Manifest, shelved.key, entries=File(entries.bytes - 1, entries.sha256))
    assert named(audit(location), files(location, ENTRIES)[-1])
