import copy
import json
from base64 import b64decode, b64encode
from hashlib import sha256
from itertools import count
from random import Random

import pytest

from roundproof_ledger.codec import salt_of
from roundproof_replay.wording import phrases
from tests.support.chaos import PLAYERS, disorderly
from tests.support.commands import run
from tests.support.controls import Controlled, sign
from tests.support.forgery import as_export, exported, resealed
from tests.support.signed import APPROVED, HOSTILE, Signed, disputed

ANN = "--operator", "acme", "--player", "ann"
BOTH = pytest.mark.parametrize("only", [(), ANN], ids=["round", "player"])


def status_of(signed, fields):
    (signed.folder / "changed.json").write_text(json.dumps(fields))
    return signed.verify(signed.folder / "changed.json", "--json", status=None).status


@BOTH
def test_evidence_verifies_alone_and_says_what_it_does_not_prove(only, signed):
    file = signed.evidence(*only)
    signed.ledger.unlink()
    out = signed.verify(file).out
    for words in ("Verdict: verified", "cannot rule out a later", "divided by 2", "as of entry"):
        assert words in out
    assert status_of(signed, dict(sorted(json.loads(file.read_text()).items()))) == 0


def test_a_players_evidence_holds_nothing_of_the_others_and_nothing_to_guess_against(signed):
    text = signed.evidence(*ANN).read_text()
    entries = exported(signed.ledger)
    others = [each for each in map(json.loads, entries) if "-secret" in json.dumps(each)]
    paid = [each["instruction"] for each in others if each["kind"] == "instruction"]
    assert {each["player"] for each in paid} == {"bo-secret", "cy-secret"}
    theirs = ["bo-secret", "cy-secret", *(each["id"] for each in paid)]  # Debits hold the names.
    assert [each for each in theirs if each in text] == []
    shown = {each["seq"] for part in ("rules", "entries") for each in json.loads(text)[part]}
    assert shown.isdisjoint([1, *(each["seq"] for each in others)])
    assert json.loads(entries[0])["secret"] not in text
    for line in entries:  # Even someone who guesses an entry exactly cannot make its leaf.
        assert sha256(b"\0" + line[:-75]).hexdigest() != json.loads(line)["hash"]
    salts = [each["salt"] for each in json.loads(text)["entries"]]
    assert len(set(salts)) == len(salts)


def test_a_byte_cannot_be_moved_from_a_salt_to_its_text(signed):
    """A space that is moved keeps both the leaf and the JSON valid, so only the length tells."""
    seq = json.loads(signed.evidence().read_text())["entries"][0]["seq"]
    secrets = (number.to_bytes(32) for number in count())
    secret = next(each for each in secrets if salt_of(each, seq).endswith(b" "))
    genesis, *rest = exported(signed.ledger)
    genesis = genesis.replace(json.loads(genesis)["secret"].encode(), secret.hex().encode())
    signed.source = "--ledger", as_export(signed.folder, resealed([genesis, *rest], b"{", b"{"))
    signed.checkpoint()
    fields = json.loads(signed.evidence().read_text())
    assert status_of(signed, fields) == 0
    first = fields["entries"][0]
    first |= {
        "salt": b64encode(b64decode(first["salt"])[:-1]).decode(),
        "text": f" {first['text']}",
    }
    assert status_of(signed, fields) == 1


def test_a_players_evidence_says_how_far_it_shows_them(signed):
    file = signed.evidence(*ANN)
    last = json.loads(file.read_text())["last"]
    assert f"only up to their entry {last}:" in signed.verify(file).out


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


@BOTH
@pytest.mark.slow
def test_no_field_can_be_changed_or_left_out(only, signed):
    whole, random = json.loads(signed.evidence(*only).read_text()), Random(4)
    paths = list(paths_in(whole))
    assert (status_of(signed, whole), len(paths) > 200) == (0, True)
    for *parents, key in paths:
        for removing in (False, True) if len(parents) < 2 else (False,):
            place = changed = copy.deepcopy(whole)
            for step in parents:
                place = place[step]
            if removing or not isinstance(place[key], int | str | None):
                del place[key]
            elif isinstance(place[key], str):
                at = random.randrange(len(place[key]))
                place[key] = place[key][:at] + "AB"[place[key][at] == "A"] + place[key][at + 1 :]
            else:
                place[key] = place[key] + 1 if place[key] else {"operator": "acme", "player": "ann"}
            assert status_of(signed, changed) != 0, (parents, key)
    assert status_of(signed, whole | {"paid": 1}) == 2
    if only:
        assert status_of(signed, whole | {"player": None}) == 3


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_each_players_evidence_verifies_however_disorderly_the_round(seed, tmp_path):
    game, _ = disorderly(seed)
    signed = Signed(tmp_path, game.events)
    for round, player in {(e["round"], e["player"]) for e in game.events if "player" in e}:
        file = signed.evidence("--operator", "acme", "--player", player, round=round)
        signed.verify(file)
        assert not any(f'\\"{other}\\' in file.read_text() for other in set(PLAYERS) - {player})


def test_an_amendment_after_the_checkpoint_is_left_out_with_a_warning(signed, tmp_path):
    run("void", "r1", *signed.source, "--case", "c", *APPROVED, "--yes")
    options = "--checkpoint", signed.note, "--out", tmp_path / "old.json"
    assert "4 later entries" in run("evidence", "r1", *signed.source, *options).err
    assert "voided" not in signed.verify(tmp_path / "old.json").out


def test_evidence_that_is_cut_huge_or_deep_gets_a_clear_error(signed):
    file = signed.evidence()
    file.write_bytes(file.read_bytes()[:3000])
    assert "cut short" in signed.verify(file, status=3).err
    file.write_text('{"format":"roundproof-evidence","rules":' + "[" * 100_000)
    assert "nested too deeply" in signed.verify(file, status=2).err
    with file.open("wb") as sparse:
        sparse.truncate(2 << 30)
    assert "not an evidence file" in signed.verify(file, status=2).err


def test_both_languages_have_the_same_phrases():
    assert phrases("en").keys() == phrases("zh").keys()


@pytest.mark.parametrize(("lang", "words"), [("en", "Verdict: verified"), ("zh", "累积奖池")])
@pytest.mark.parametrize("video", ["https://video.example/r1", "javascript:alert(1)"])
def test_the_page_stands_alone_and_keeps_text_as_text(lang, words, video, page, tmp_path):
    signed = Signed(tmp_path, disputed(dealer=HOSTILE, video=video).events)
    signed.verify(signed.evidence(), "--html", tmp_path / "page.html", "--lang", lang)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "page.html").as_uri())
    text = page.inner_text("main")
    assert all(each in text for each in (words, HOSTILE, video, "kim"))
    assert (len(requests), page.locator("script").count()) == (1, 0)
    assert page.locator("a").count() == video.startswith("https")
    assert page.locator(".felt .card").count() == 5 + 3 * (2 + 5)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.pdf().startswith(b"%PDF")


def test_a_stranger_cannot_spoil_a_players_evidence_with_an_id_that_is_out_of_sight(tmp_path):
    game = Controlled(table_keys={})
    game.open()
    game.ante()
    game.ante("bo", 2, id="taken")
    assert game.send("round_closed", id="taken", by=["kim", "lee"]).said == "id_conflict"
    assert game.again(sign(game.events[-1], "stranger")).said == "not_authorised"
    game.void()
    signed = Signed(tmp_path, game.events)
    signed.verify(signed.evidence(*ANN))


def test_a_version_in_quotes_is_not_said_to_be_only_ever_1(signed):
    file = signed.evidence()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"v": "2"}))
    assert "v: should be a whole number, 1 to 2" in signed.verify(file, status=2).err
