"""The runbooks' commands, as they stand, in order, on one live system."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import tomlkit

from tests.support.commands import run
from tests.support.controls import ORIGIN, controls, key, key_file, officers
from tests.support.play import Game, rules
from tests.support.real_parts import ROOT
from tests.support.restoring import play

PAGE = (ROOT / "docs" / "operations" / "controls-runbooks.md").read_text()


def blocks(heading, language):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return "".join(re.findall(rf"```{language}\n(.*?)```", section, re.S))


def follow(heading, site, edit=lambda: None):
    lines = blocks(heading, "sh").replace("\\\n", " ").strip().splitlines()
    assert lines
    for line in map(str.strip, lines):
        if line.startswith("#"):
            edit()
            continue
        command, _, out = line.replace("$KAFKA", site.cluster.kafka).partition(" > ")
        ran = run(*shlex.split(command)[1:], stdin=b"y\n", status=int(" diff " in line))
        if out:
            Path(out).write_bytes(ran.raw)


def test_the_runbooks(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROUNDPROOF_PREFIX", site.cluster.prefix)
    for who, name in ("kim", "kim"), ("lee", "lee"), ("ana", "ana"), (ORIGIN, "root"):
        key_file(tmp_path, who).rename(f"{name}.key")
        Path(f"{name}.pub").write_text(key(who))
    game, worker = Game(), site.start()
    game.play(progressive=100)
    game.open("r2")
    game.ante()
    play(site, game.events + Game("salon").events)
    worker.stop()
    site.start("a", "--root", "root.pub")
    follow("Starting controls on a live pit", site)

    def replace_the_key():
        file = Path("controls.toml")
        file.write_text(file.read_text().replace(key("lee"), key("lee#new")))
        key_file(tmp_path, "lee#new").rename("lee.key")

    follow("A stolen key", site, replace_the_key)
    both = "--key=kim.key", "--key=lee.key", "--reason=x", "--yes", *site.source
    run("controls", "publish", "controls.toml", "--pit=salon", "--key=root.key", *both)
    Path("rules.json").write_text(json.dumps(rules(progressive__seed=1)))
    run("rules", "publish", "rules.json", "--pit=main", *both)
    follow("Moving a jackpot to another pit", site)
    retired = tomllib.loads(blocks("Retiring a pit", "toml"))
    retired = controls(officers=officers("kim", "lee#new", "ana"), **retired)
    Path("retired.toml").write_text(tomlkit.dumps(retired))
    follow("Retiring a pit", site)

    meters = {each["pit"]: each for each in run("jackpot", *site.source, "--json").lines}
    assert (meters["main"]["meter"], meters["salon"]["meter"]) == ("1.0000", "2000021.0000")
    start = len(game.events)
    game.open("r3")
    game.ante()
    assert play(site, game.events[start:]) == ["refused", "refused"]
    paid = run("export", "wallet", *site.source).lines
    assert [(each["kind"], each["amount"]) for each in paid[-2:]] == [("void", 1000), ("refund", 0)]
    run("audit", *site.source, "--root", "root.pub")
