"""`simulate --controls`."""

import sys
from collections import Counter
from hashlib import sha256

from roundproof_sandbox.simulator.signing import MAX_TABLES
from tests.support.cases import settled
from tests.support.commands import by_pit, run, wait_for
from tests.support.real_parts import ROOT

COUNTING = sys.executable, ROOT / "benchmarks" / "peers" / "counting_worker.py"
MISHAPS = "--retries", 0.02, "--late-bets", 0.03, "--mis-scans", 0.1
AMENDMENTS = "--voids", 0.3, "--adjustments", 0.1


def root_in(ran):
    return ran.err.partition("--root ")[2].split()[0]


def test_play_without_controls_keeps_its_bytes():
    digest = sha256(run("simulate", "--rounds", 300, *MISHAPS).raw).hexdigest()
    assert digest == "76794b867af7a9c0459b5dca5dd755638b166fb23a08128f8dc9a2d1101f8440"


def test_it_repeats_from_its_seed_and_is_the_same_play():
    def game_of(ran):
        added = "controls_published", "hold_resolved"
        events = [each for each in ran.lines if each["type"] not in added]
        return [(each["id"], each["at"], each.get("amount"), each.get("cards")) for each in events]

    signed, plain = (run("simulate", "--rounds", 30, *flag) for flag in (["--controls"], []))
    assert signed.raw == run("simulate", "--rounds", 30, "--controls").raw
    assert game_of(signed) == game_of(plain)
    assert "Anyone can derive the keys" in signed.err


def test_all_that_needs_a_signature_has_it_and_holds_end_in_every_way(tmp_path):
    ran = run("simulate", "--controls", *MISHAPS, *AMENDMENTS)
    ledger = settled(tmp_path, ran.raw.splitlines())
    entries = run("export", "entries", "--ledger", ledger).lines
    assert {each["code"] for each in entries if each["kind"] == "event"} == {None, "too_late"}
    assert {each["type"] for each in ran.lines if each["v"] == 2} == {
        "controls_published", "rules_published", "round_closed", "round_voided",
        "cards_corrected", "player_adjusted", "hold_resolved",
    }  # fmt: skip
    tables = {each["round"]: each["table"] for each in ran.lines if "table" in each}
    for close in (each for each in ran.lines if each["type"] == "round_closed"):
        assert close["signatures"][0]["key"].startswith(f"insecure-{tables[close['round']]}+")
    holds = run("holds", "list", "--all", "--json", "--ledger", ledger).lines
    assert {each["status"] for each in holds} == {"waiting", "released", "forfeited", "empty"}
    run("audit", "--ledger", ledger, "--root", root_in(ran))


def test_another_seed_can_follow_in_the_same_ledger(tmp_path):
    for seed in 1, 2:
        events = run("simulate", "--controls", "--rounds", 30, "--seed", seed).raw.splitlines()
        ledger = settled(tmp_path, events)
    entries = run("export", "entries", "--ledger", ledger).lines
    verdicts = Counter(each["verdict"] for each in entries if each["kind"] == "event")
    assert (verdicts["duplicate"], verdicts["refused"]) == (2, 0)


def test_its_key_files_release_a_hold_that_it_left(tmp_path):
    keys, ledger = tmp_path / "keys", tmp_path / "night.ledger"
    events = run("simulate", "--controls", "--keys", keys).raw
    run("settle", "-", "--ledger", ledger, stdin=events)
    hold = run("holds", "list", "--json", "--ledger", ledger).lines[0]
    officers = "--key", keys / "insecure-ana.key", "--key", keys / "insecure-lee.key"
    run("holds", "release", hold["hold"], *officers, "--reason=seen", "--ledger", ledger, "--yes")
    paid = run("export", "wallet", "--ledger", ledger, "--pit", hold["pit"]).lines[-1]
    assert (paid["kind"], paid["amount"]) == ("release", hold["amount"])
    run("audit", "--ledger", ledger, "--root", keys / "insecure-simulator.pub")


def test_it_overwrites_no_other_key(tmp_path):
    writing = "simulate", "--rounds", 1, "--keys", tmp_path
    assert "needs --controls" in run(*writing, status=2).err
    assert run(*writing, "--controls").raw == run(*writing, "--controls").raw
    (tmp_path / "insecure-kim.key").write_text("mine")
    assert "never overwritten" in run(*writing, "--controls", status=2).err
    assert (tmp_path / "insecure-kim.key").read_text() == "mine"


def test_the_most_tables_fit_in_their_controls(tmp_path):
    many = "simulate", "--controls", "--rounds", 1, "--pits", 1, "--tables"
    settled(tmp_path, run(*many, MAX_TABLES).raw.splitlines())
    assert f"at most {MAX_TABLES} tables" in run(*many, MAX_TABLES + 1, status=2).err


def test_a_worker_with_its_root_settles_it_and_checks_each_signature_once(site):
    options = "--controls", "--rounds", 60, *MISHAPS, *AMENDMENTS
    ran = run("simulate", *options, *site.source)
    tally, events = site.folder / "checks", run("simulate", *options).raw.splitlines()
    worker = site.start("a", "--root", root_in(ran), command=[*COUNTING, tally])
    expected = run("export", "wallet", "--ledger", settled(site.folder, events)).raw

    def count_decided():
        return run("export", "entries", *site.source).raw.count(b'"kind":"event"')

    wait_for(lambda: count_decided() == len(events), "the worker")
    wait_for(lambda: by_pit(run("export", "wallet", *site.source).raw) == by_pit(expected), "it")
    assert worker.stop() == 0
    assert int(tally.read_text()) == sum(each.count(b'"sig"') for each in set(events))
