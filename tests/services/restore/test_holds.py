"""Controls, and the holds that wait under them, outlive their cluster."""

import shutil

from roundproof_sandbox.simulator.insecure_keys import ROOT, verifier
from tests.faults.vaults import hold_two, vault
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, key, reviewed
from tests.support.play import Game
from tests.support.restoring import archive, exported, play, release, restore


def holds(*source):
    listed = run("holds", "list", "--all", "--json", *source).lines
    return {each["hold"]: (each["status"], each["amount"], each["verdict"]) for each in listed}


def test_holds_wait_through_two_restores_and_a_rebuild(new_site, tmp_path):
    """`main` has entries of both engines, `salon` began with controls, and `annexe` has none."""
    main, salon, annexe = games = reviewed(), vault("salon"), Game("annexe")
    win, refund = hold_two(salon, "r1")
    ledger = settled(tmp_path, [event for game in games for event in game.events])
    site, path, root = new_site(), tmp_path / "archive.ledger", ("--root", key(ORIGIN))
    restore(site, ledger, "--partitions", "2")
    assert holds(*site.source) == holds("--ledger", ledger)

    worker = site.start("a", *root)
    assert set(play(site, main.events[:-10] + salon.events)) == {"duplicate"}
    played = [len(game.events) for game in games]
    main.adjust(50_000_000, round="r1", by=[])
    later, _ = hold_two(salon, "r2")
    salon.resolve(refund, "forfeit")
    annexe.play()
    more = [
        event for game, count in zip(games, played, strict=True) for event in game.events[count:]
    ]
    assert play(site, more)[0] == "refused"
    assert play(site, Game("invented").events) == ["refused"]
    expected = settled(tmp_path, [event for game in games for event in game.events], "expected")
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", expected)
    worker.stop()

    new = new_site()
    restore(new, archive(site, path), "--partitions", "3")
    assert exported("entries", *new.source) == exported("entries", *site.source)
    worker = new.start("a", *root)
    release(new, win)
    worker.kill()
    shutil.rmtree(worker.folder)
    worker = new.start("a", *root)
    release(new, later)
    assert "already released" in release(new, win).out
    paid = run("export", "wallet", *new.source, "--pit", "salon").lines
    assert [(each["hold"], each["amount"]) for each in paid if each["kind"] == "release"] == [
        (each["hold"], each["withheld"]) for each in (win, later)
    ]
    worker.wait_for_log("ALARM pit_without_controls: Pit annexe")
    run("audit", "--ledger", archive(new, path), *root)


def test_a_restored_pit_keeps_its_controls_whatever_the_new_worker_s_root(new_site, tmp_path):
    game, site = vault("main"), new_site()
    win, _ = hold_two(game, "r1")
    restore(site, settled(tmp_path, game.events), "--partitions", "1")
    site.start("a", "--root", verifier(ROOT))
    game.resolve(win, by=["kim"])
    game.resolve(win)
    assert play(site, game.events[-2:]) == ["refused", "accepted"]
    assert play(site, vault("annexe").events) == ["refused", "refused"]
