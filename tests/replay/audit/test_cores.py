"""One pit's audit on several cores says just what it says on one."""

import json
import random
import shutil
import signal
from contextlib import closing

import pytest

from roundproof_ledger.store.hours.filing import HourFiler
from roundproof_replay.audit.parallel import Jobs
from tests.support.arrivals import with_arrivals
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.forged_volumes import changed, file_of, lines_of, overpaid
from tests.support.forgery import execute, sealed
from tests.support.play import Game
from tests.support.volumes import rough_night


def audit(place):
    return run("audit", "--ledger", place, "--json", status=None).json


@pytest.mark.parametrize("form", ["file", "thin", "location"])
def test_other_processes_do_all_of_a_sound_ledger(shelved, in_stretches, form):
    place = {"file": shelved.ledger, "location": shelved.location}.get(form) or shelved.thin(3)
    alone = audit(place)
    joined = in_stretches(in_processes=True)
    assert audit(place) == alone
    assert alone["verdict"] == "verified"
    assert all(joined)
    assert len(joined) > 6 or form == "location"


def test_damage_in_volumes_is_told_in_the_same_order(location, in_stretches):
    for path in sorted(location.glob("pits/*/*/*"))[1::7]:
        path.write_bytes(path.read_bytes()[:-1])
    alone = audit(location)
    in_stretches(in_processes=True)
    assert audit(location) == alone
    assert len(alone["findings"]) > 4


def test_any_harm_to_a_file_gives_the_same_findings(shelved, tmp_path, in_stretches):
    chance, ledgers = random.Random(1), []
    harms = [
        "DELETE FROM entries WHERE seq = {seq}",
        "DELETE FROM entries WHERE seq >= {seq}",
        "UPDATE entries SET entry = replace(entry, ':', ': ') WHERE seq = {seq}",
        "UPDATE entries SET seq = -seq WHERE seq = {seq}",
        "UPDATE nodes SET hash = zeroblob(32) WHERE position = {seq} >> level",
        "UPDATE rounds SET opened = opened + 1 WHERE last > {seq}",
        "UPDATE rounds SET last = 3 WHERE round = '' AND {seq}",
        "UPDATE pits SET size = {seq}",
        "DELETE FROM wallets WHERE {seq}",
        "DELETE FROM lookups WHERE seq BETWEEN {seq} AND {seq} + 60",
        "UPDATE hours SET last = last - 1 WHERE first > {seq}",
    ]
    for number, harm in enumerate(harms):
        ledgers.append(shutil.copy(shelved.ledger, tmp_path / f"{number}.ledger"))
        execute(ledgers[-1], harm.format(seq=chance.randrange(150, 700)))
    ledgers.append(file_of(overpaid(lines_of(shelved.ledger), 500)[0], tmp_path / "overpaid"))
    alone = list(map(audit, ledgers))
    in_stretches()
    for ledger, report in zip(ledgers, alone, strict=True):
        assert audit(ledger) == report
    assert all(each["findings"] for each in alone)


@pytest.mark.parametrize("lie", ["new round", "numbering"])
def test_a_stretch_that_is_right_from_a_false_start_does_not_count(tmp_path, in_stretches, lie):
    game = Game()
    for number in range(14):
        game.play(round=f"r{number}")
    game.open("last")
    game.ante(operator="late")
    game.void()
    lines = lines_of(settled(tmp_path, game.events), "main")
    if lie == "numbering":
        seq = len(lines)
        lines = changed(lines, seq, lambda entry: entry["instruction"].update(seq=5))
    else:
        seq = next(at for at, line in enumerate(lines, 1) if b'"round":"last"' in line)
        secret = bytes.fromhex(json.loads(lines[0])["secret"])
        again = sealed(json.loads(lines[seq - 1].replace(b"last", b"r0")), secret)
        lines = [*lines[: seq - 1], again]
    ledger = file_of(lines, tmp_path / "forged")
    joined = in_stretches()
    assert audit(ledger)["findings"][0]["seq"] == seq
    assert joined[-1] is False


def test_notices_are_counted_across_stretches(tmp_path, in_stretches):
    game = Game()
    for number in range(20):
        game.play(round=f"r{number}")
    lines = with_arrivals(tmp_path, game, {}).read_bytes().splitlines()  # All at one offset.
    ledger = file_of(lines, tmp_path / "arrived")
    alone = audit(ledger)
    joined = in_stretches()
    assert audit(ledger) == alone
    assert "So do" in alone["notices"][0]["notice"]
    assert joined == [True] * len(joined) != []


def test_a_file_whose_hours_are_filed_only_in_part(tmp_path, in_stretches):
    """As when release 1 has appended to it."""
    events = rough_night(60)
    ledger = settled(tmp_path, events[:900])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HourFiler, "take", lambda *_: None)
        settled(tmp_path, events)
    joined = in_stretches()
    assert audit(ledger)["verdict"] == "verified"
    assert joined == [True] * len(joined) != []


def blocked_signals(_):
    return signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_ctrl_c_cannot_reach_a_child_that_is_still_starting(in_stretches):
    in_stretches(in_processes=True)
    with closing(Jobs(lambda _: None, 1)) as jobs:
        first, _ = jobs.add(blocked_signals), jobs.add(blocked_signals)
        jobs.start()
        wait_for(lambda: first.future, "a child to take it")
        assert signal.SIGINT in jobs.result(first)
    assert signal.SIGINT not in blocked_signals(None)
