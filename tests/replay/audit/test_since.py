"""`audit --since` decides only what follows a checkpoint, from a state that is tied to it."""

import json
import shutil

import pytest

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import Directory
from tests.support.cases import settled, simulated
from tests.support.commands import run
from tests.support.forged_volumes import changed, file_of, lines_of, overpaid, volumes_of
from tests.support.forgery import as_export, execute, sealed
from tests.support.play import Game
from tests.support.volumes import Keyed, Shelved, rough_night

FORMS = "file", "location", "export"


def note_at(folder, ledger, key, size, pit="pit-1"):
    with Store.reading(ledger) as store:
        checkpoint = Checkpoint.sign(pit, size, Tree(store, pit).root(size), Signer.load(key))
    (folder / f"{pit}.note").write_text(checkpoint.note)
    return folder / f"{pit}.note"


def since(place, note, keyed, *options, status=0):
    trust = "--since", note, "--trust", keyed.verifier
    return run("audit", "--ledger", place, *trust, "--json", *options, status=status).json


def in_form(form, lines, folder, keyed, entries=190):
    if form == "export":
        return as_export(folder, lines)
    ledger = file_of(lines, folder / "forged.ledger")
    return ledger if form == "file" else volumes_of(ledger, keyed.key, folder / "forged", entries)


@pytest.mark.parametrize("form", [*FORMS, "thin", "shared out"])
def test_the_checkpoint_may_fall_anywhere(shelved, tmp_path, form, in_stretches):
    lines, places = lines_of(shelved.ledger), {"location": shelved.location}
    place = places.get(form, shelved.ledger)
    place = as_export(tmp_path, lines) if form == "export" else place
    place = shelved.thin(2) if form == "thin" else place
    joined = in_stretches() if form == "shared out" else [True]
    ends = [json.loads(path.read_bytes())["last"] for path in shelved.files(".json", "pit-1")]
    result = next(at for at, line in enumerate(lines, 1) if at > 500 and b'"revision",' in line)
    (whole,) = run("audit", "--ledger", place, "--pit", "pit-1", "--json").json["pits"]
    for size in (1, 2, 3, 256, result - 1, result, ends[2], ends[-3], ends[-2] + 9, *ends[-1:]):
        note = note_at(tmp_path, shelved.ledger, shelved.key, size)
        report = since(place, note, shelved, "--pit", "pit-1")
        (pit,) = report["pits"]
        assert (pit["since"], pit["entries"], pit["root"]) == (
            size,
            len(lines) - size,
            whole["root"],
        )
        events = sum(b'"kind":"event"' in line for line in lines[size:])
        assert pit["events"] == events + (b'"cause":' in b"".join(lines[size : size + 1]))
        assert f"Entries 1 to {size} were not checked" in report["scope"][0]
        assert not report["notices"]
    assert joined
    assert all(joined)


def test_a_pit_without_a_checkpoint_is_audited_whole(shelved, tmp_path):
    note = note_at(tmp_path, shelved.ledger, shelved.key, 700)
    for place in (shelved.ledger, shelved.location):
        report = since(place, note, shelved)
        assert report["pits"][1]["entries"] == len(lines_of(shelved.ledger, "pit-2"))
        assert "pit-2 was given no checkpoint" in report["scope"][1]


@pytest.mark.parametrize("form", FORMS)
def test_a_forgery_is_found_after_the_checkpoint_and_before_it(shelved, tmp_path, form):
    note = note_at(tmp_path, shelved.ledger, shelved.key, 700)
    for after in (700, 300):
        (folder := tmp_path / str(after)).mkdir()
        lines, seq = overpaid(lines_of(shelved.ledger), after)
        first, *_ = since(in_form(form, lines, folder, shelved), note, shelved, status=1)[
            "findings"
        ]
        assert (first["seq"], first["field"]) == (
            (seq, "instruction.amount") if after == 700 else (None, "root")
        )


@pytest.mark.parametrize("form", FORMS)
def test_a_ledger_that_ends_before_the_checkpoint_is_incomplete(shelved, tmp_path, form):
    lines = lines_of(shelved.ledger)
    note = note_at(tmp_path, shelved.ledger, shelved.key, len(lines))
    end = json.loads(shelved.files(".json", "pit-1")[2].read_bytes())["last"]
    report = since(in_form(form, lines[:end], tmp_path, shelved), note, shelved, status=3)
    assert "cut off" in report["findings"][0]["problem"]


@pytest.fixture
def amended(tmp_path):
    """Many rounds, a checkpoint, and then an amendment of the first and a new round."""
    game, keyed = Game(), Keyed(tmp_path)
    for number in range(30):
        game.play(round=f"r{number}")
    size = len(lines_of(settled(tmp_path, game.events, "before"), "main"))
    game.void(round="r0")
    game.play(round="new")
    ledger = settled(tmp_path, game.events)
    return keyed, ledger, note_at(tmp_path, ledger, keyed.key, size, "main"), size


@pytest.mark.parametrize("relied_on", [b"rules_published", b"bet_placed"])
def test_an_old_entry_that_is_relied_on_must_lie_under_the_root(amended, relied_on):
    """The file's nodes stay as they were, so its root is still the signed one."""
    keyed, ledger, note, _ = amended
    since(ledger, note, keyed)
    lines = lines_of(ledger, "main")
    seq = next(at for at, line in enumerate(lines, 1) if relied_on in line)
    forged = changed(lines, seq, lambda entry: entry.update(text=entry["text"] + " "))[seq - 1]
    execute(ledger, "UPDATE entries SET entry = ? WHERE seq = ?", forged.decode(), seq)
    (finding,) = since(ledger, note, keyed, status=1)["findings"]
    assert "not in the ledger that was signed" in finding["problem"]


def test_an_old_entry_that_nothing_relies_on_is_not_read(amended):
    keyed, ledger, note, _ = amended
    execute(ledger, "DELETE FROM entries WHERE seq BETWEEN 100 AND 200")
    assert "Only a whole audit" in since(ledger, note, keyed)["scope"][1]
    run("audit", "--ledger", ledger, status=1)


@pytest.mark.parametrize("form", FORMS)
def test_a_wallets_numbering_cannot_skip_at_the_checkpoint(amended, tmp_path, form):
    keyed, ledger, note, size = amended
    lines = lines_of(ledger, "main")
    seq = next(at for at, line in enumerate(lines, 1) if at > size and b'"instruction":' in line)
    lines = changed(lines, seq, lambda entry: entry["instruction"].update(seq=77))
    findings = since(in_form(form, lines, tmp_path, keyed), note, keyed, status=1)["findings"]
    assert (findings[0]["seq"], findings[0]["field"]) == (seq, "instruction.seq")


@pytest.mark.parametrize(("form", "entries"), [("location", 40), ("location", 300), ("export", 0)])
def test_an_old_round_cannot_be_played_again_as_new(amended, tmp_path, form, entries):
    keyed, ledger, note, size = amended
    lines = lines_of(ledger, "main")
    seq = next(at for at, line in enumerate(lines, 1) if b'"round":"new"' in line)
    secret = bytes.fromhex(json.loads(lines[0])["secret"])
    again = sealed(json.loads(lines[seq - 1].replace(b"new", b"r7")), secret)
    place = in_form(form, [*lines[: seq - 1], again], tmp_path, keyed, entries)
    assert since(place, note, keyed, status=1)["findings"][0]["seq"] == seq > size


def test_an_index_that_hides_a_new_amendment_is_found(amended):
    keyed, ledger, note, _ = amended
    execute(ledger, "UPDATE rounds SET last = 14 WHERE round = 'r0'")
    assert since(ledger, note, keyed, status=1)["findings"][0]["field"] == "rounds"


def test_old_volumes_may_be_away_but_new_ones_may_not(tmp_path):
    shelved = Shelved(tmp_path, simulated(40, pits=1), entries=300)
    end = json.loads(shelved.files(".json")[2].read_bytes())["last"]
    note = note_at(tmp_path, shelved.ledger, shelved.key, end)
    shelved.files(".zst")[0].unlink()
    (notice,) = since(shelved.location, note, shelved)["notices"]
    assert "not proved under the checkpoint" in notice["notice"]
    (new := shelved.files(".index")[-1]).unlink()
    assert str(new) in since(shelved.location, note, shelved, status=1)["findings"][0]["problem"]


def test_what_is_read_follows_the_period(tmp_path, monkeypatch):
    read, fetched = Directory.read, []

    def counted(*arguments):
        fetched.append(len(data := read(*arguments)))
        return data

    monkeypatch.setattr(Directory, "read", counted)
    totals = []
    for rounds in (50, 400):
        (folder := tmp_path / str(rounds)).mkdir()
        shelved = Shelved(folder, simulated(rounds, pits=1), entries=400)
        size = json.loads(shelved.files(".json")[-4].read_bytes())["last"]
        note = note_at(folder, shelved.ledger, shelved.key, size)
        fetched.clear()
        since(shelved.location, note, shelved)
        totals.append(sum(fetched))
    assert totals[1] < 1.6 * totals[0]


def test_only_a_trusted_checkpoint_is_a_start(shelved, tmp_path):
    note, stranger = note_at(tmp_path, shelved.ledger, shelved.key, 700), Keyed(tmp_path, "other")
    assert "--trust" in run("audit", "--ledger", shelved.ledger, "--since", note, status=2).err
    assert since(shelved.ledger, note, stranger, "--pit", "pit-1", status=3)["entries"] == 0
    other = shutil.copy(note, tmp_path / "other.note")
    note.write_text(note.read_text().replace("\n700\n", "\n900\n"))
    since(shelved.ledger, note, shelved, status=1)
    twice = "--since", note, "--since", other, "--trust", shelved.verifier
    assert "two checkpoints" in run("audit", "--ledger", shelved.ledger, *twice, status=2).err


@pytest.mark.parametrize("size", [400, 700, 1000])
def test_other_checkpoints_are_checked_on_either_side(shelved, tmp_path, size):
    fork = settled(tmp_path, rough_night(60))
    for ledger, status in ((shelved.ledger, 0), (fork, 1)):
        other = note_at(tmp_path, ledger, shelved.key, size).rename(tmp_path / "other.note")
        note = note_at(tmp_path, shelved.ledger, shelved.key, 700)
        for place in (shelved.ledger, shelved.location):
            since(place, note, shelved, "--checkpoint", other, "--pit", "pit-1", status=status)


def test_todays_checkpoint_can_be_signed_from_yesterdays(shelved, tmp_path):
    note = note_at(tmp_path, shelved.ledger, shelved.key, 700)
    ask = "checkpoint", "--ledger", shelved.ledger, "--key", shelved.key
    ran = run(*ask, "--pit", "pit-1", "--since", note)
    assert ran.out == run(*ask, "--pit", "pit-1").out
    assert "Entries 1 to 700 were not checked" in ran.err
    run(*ask, "--pit", "pit-2", "--since", note, status=2)
