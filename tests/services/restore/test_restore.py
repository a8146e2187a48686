"""`restore` itself: its sources, what it refuses, and being killed."""

import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from roundproof import Unfinished
from roundproof_client.topics import create_topics, existing_topics
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_services.restore import copies
from roundproof_services.worker.directory import own_directory
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from tests.support.cases import settled
from tests.support.commands import COMMAND, run, wait_for
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.restoring import archive, exported, play, restore
from tests.support.signed import Signed, disputed

GOLDEN = ROOT / "tests" / "golden" / "v1"


def grown(folder, name, start, events):
    shutil.copy(start, folder / f"{name}.ledger")
    return settled(folder, events, name)


def test_an_embedded_ledger_goes_onto_kafka_and_plays_on(new_site, tmp_path):
    site, game = new_site(), disputed()
    game.open("r3")
    game.ante()
    ledger, played = settled(tmp_path, game.events), len(game.events)
    before = exported("entries", "--ledger", ledger)
    (reach,) = restore(site, ledger, "--partitions", "2", "--json").json["pits"]
    assert (reach["entries"], reach["open_rounds"]) == (len(before["main"]), 1)
    assert reach["last_event_at"].startswith(game.events[-1]["at"][:-1])
    assert exported("entries", *site.source) == before
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", ledger)
    assert run("jackpot", *site.source).out == run("jackpot", "--ledger", ledger).out
    assert {each["lag"] for each in run("status", *site.source, "--json").json["partitions"]} == {0}

    site.start()
    game.void()
    game.round = "r1"
    game.void()
    assert set(play(site, game.events[:played])) == {"duplicate"}
    assert play(site, [*game.events[played:], {"pit": "main"}]) == ["accepted"] * 2 + ["refused"]
    expected = settled(tmp_path, game.events, "expected")
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", expected)
    audit = run("audit", *site.source, "--json").json
    assert [each["seq"] for each in audit["notices"]] == [len(before["main"]) + 1]

    after = exported("entries", *site.source)
    assert "Nothing was changed" in restore(site, ledger).out
    assert exported("entries", *site.source) == after


def test_the_longest_copy_of_each_pit_is_taken_and_a_fork_refused(new_site, tmp_path):
    main, annexe = disputed().events, disputed("annexe").events
    start = settled(tmp_path, main[:9] + annexe[:9], "start")
    one, other = grown(tmp_path, "one", start, main), grown(tmp_path, "other", start, annexe)
    export = tmp_path / "other.jsonl"
    export.write_bytes(run("export", "entries", "--ledger", other).raw)
    site, fork = new_site(), grown(tmp_path, "fork", start, main[10:12])
    refusal = restore(site, one, fork, status=1).err
    assert "The copies of pit main fork" in refusal
    assert "differ from entry 12 on" in refusal
    assert existing_topics(site.cluster) == {}
    with own_directory(spare := tmp_path / "a worker without partitions"):
        pits = restore(site, start, one, export, spare, "--json").json["pits"]
    assert [each["source"] for each in pits] == [str(export), str(one)]
    assert exported("entries", *site.source) == {
        "annexe": exported("entries", "--ledger", other)["annexe"],
        "main": exported("entries", "--ledger", one)["main"],
    }


def test_a_source_that_fails_its_audit_is_named(new_site, tmp_path):
    site, export = new_site(), tmp_path / "entries.jsonl"
    lines = run("export", "entries", "--ledger", settled(tmp_path, disputed().events)).raw
    export.write_bytes(lines.replace(b'"amount":', b'"amount":1', 1))
    assert f"{export} does not pass its audit" in restore(site, export, status=1).err
    export.write_bytes(lines[:-20])
    assert "cut short" in restore(site, export, status=3).err
    assert "no worker's directory" in restore(site, site.folder, status=2).err
    assert existing_topics(site.cluster) == {}


def test_it_says_what_no_checkpoint_covers(new_site, tmp_path):
    events, site = disputed().events, new_site()
    signed = Signed(tmp_path, events[:20])
    shorter, covered = tmp_path / "shorter.ledger", int(signed.note.read_text().split()[1])
    shutil.copy(signed.ledger, shorter)
    ledger = grown(tmp_path, "whole", signed.ledger, events)
    assert "No source has a checkpoint" in restore(site, ledger, *signed.trust[2:], status=3).err
    stranger = run("keygen", "--name", "other", "--out", tmp_path / "other.key").out.strip()
    restore(site, ledger, *signed.trust[:3], stranger, status=3)
    later = tmp_path / "later.note"
    later.write_bytes(run("checkpoint", "--ledger", ledger, "--pit=main", "--key", signed.key).raw)
    cut = restore(site, shorter, "--checkpoint", later, *signed.trust[2:], status=3)
    assert "its end is cut off" in cut.err
    (reach,) = restore(site, ledger, *signed.trust, "--json").json["pits"]
    assert (reach["signed_by"], reach["not_covered"]) == (
        "audit.example",
        reach["entries"] - covered,
    )
    assert (
        f"No checkpoint covers {reach['not_covered']} " in restore(site, ledger, *signed.trust).out
    )


def test_topics_that_hold_another_ledger_are_left_alone(site, new_site, tmp_path):
    events = disputed().events
    ledger, worker = settled(tmp_path, events[:9]), site.start().wait_for_log("is settling")
    assert "is running on these topics" in restore(site, ledger, status=3).err
    play(site, events)
    worker.stop()
    before = exported("entries", *site.source)
    assert "has another entry 1 of pit main" in restore(site, ledger, status=3).err
    assert "3 partitions, not 5" in restore(site, ledger, "--partitions", "5", status=2).err
    assert exported("entries", *site.source) == before

    other = new_site()
    restore(other, ledger)
    longer = grown(tmp_path, "longer", ledger, events)
    assert "has only 11 of the" in restore(other, longer, status=3).err


def test_no_worker_starts_on_half_a_restore(new_site, tmp_path, monkeypatch):
    site, events = new_site(), disputed().events + disputed("annexe").events
    ledger, whole = settled(tmp_path, events), copies.transactions

    def cut_short(*arguments):
        for transaction, _ in zip(whole(*arguments), range(3), strict=False):
            yield transaction
        raise Unfinished("the disk went away")

    with monkeypatch.context() as patch:
        patch.setattr(copies, "TRANSACTION_BYTES", 5000)
        patch.setattr("roundproof_services.restore.target.transactions", cut_short)
        restore(site, ledger, status=3)
    assert "has not finished" in site.start().refusal()
    assert (
        "has not finished"
        in run("archive", *site.source, "--ledger", tmp_path / "archive.ledger", status=1).err
    )
    others = settled(tmp_path, events, "others")
    assert "half restored, from other sources" in restore(site, others, status=3).err
    restore(site, ledger)
    assert exported("entries", *site.source) == exported("entries", "--ledger", ledger)
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", ledger)


@pytest.mark.slow
def test_a_restore_that_is_killed_at_random_moments_ends_the_same(new_site, tmp_path):
    site, chance = new_site(), random.Random(13)
    ledger = settled(tmp_path, list(simulate(Plan(rounds=60, pits=5, controlled=3))))
    small = "from roundproof_services.restore import copies; copies.TRANSACTION_BYTES = 20_000; "
    program = f"{small}from roundproof_cli.main import main; main()"
    command = [COMMAND[0], "-c", program, "restore", ledger, *site.source, "--partitions", "3"]

    def written():
        return run("export", "entries", *site.source, status=None).raw.count(b"\n")

    kills = 0
    for _ in range(6):
        before = written()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            wait_for(lambda: written() > before or process.poll() is not None, "progress")  # noqa: B023
            time.sleep(chance.uniform(0, 0.1))
            process.kill()
        kills += process.returncode < 0
    assert kills >= 2
    restore(site, ledger)
    assert exported("entries", *site.source) == exported("entries", "--ledger", ledger)
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", ledger)
    assert run("jackpot", *site.source).out == run("jackpot", "--ledger", ledger).out


@pytest.mark.parametrize("source", ["embedded.sqlite", "entries.jsonl", "worker.sqlite"])
def test_what_release_1_wrote_is_restored_and_plays_on(new_site, tmp_path, source):
    site, copy = new_site(), tmp_path / "partition-0.ledger"
    shutil.copy(GOLDEN / source, copy)
    create_topics(site.cluster, 4)
    restore(site, tmp_path if source == "worker.sqlite" else copy)
    assert exported("entries", *site.source) == exported("entries", "--ledger", copy)
    site.start()
    before = run("export", "wallet", *site.source).raw
    run("publish", GOLDEN / "sequel-events.jsonl", *site.source)
    sequel = (GOLDEN / "sequel-wallet.jsonl").read_bytes()
    wait_for(lambda: run("export", "wallet", *site.source).raw == before + sequel, "the sequel")
    run("audit", *site.source)


def test_a_move_checks_that_the_old_topics_are_drained(site, new_site, tmp_path):
    game, new, path = Game(), new_site(), tmp_path / "archive.ledger"
    move = "--from-prefix", site.cluster.prefix
    worker = site.start()
    play(site, game.events)
    archive(site, path)
    assert "is running" in restore(new, path, *move, status=3).err
    game.open()
    play(site, game.events[-1:])
    worker.stop()
    assert "4 entries, and the sources only 3" in restore(new, path, *move, status=3).err
    game.ante()
    site.publish(game.events[-1:])
    assert "1 events undecided" in restore(new, archive(site, path), *move, status=3).err
    assert existing_topics(new.cluster) == {}
    worker = site.start()
    site.wait_until_settled()
    worker.stop()
    restore(new, archive(site, path), *move)
    assert exported("entries", *new.source) == exported("entries", *site.source)


def test_a_move_from_topics_that_are_not_the_ledger_s_is_refused(site, new_site, tmp_path):
    new, ledger = new_site(), settled(tmp_path, disputed().events)
    move = "--from-prefix", site.cluster.prefix
    assert "do not hold the sources' ledger" in restore(new, ledger, *move, status=3).err
    restore(site, settled(tmp_path, Game().events, "another"))
    assert "do not hold the sources' ledger" in restore(new, ledger, *move, status=3).err
    assert existing_topics(new.cluster) == {}


def test_a_pit_that_is_younger_than_the_archive_is_restored_as_not_covered(new_site, tmp_path):
    site, key, path = new_site(), tmp_path / "audit.key", tmp_path / "archive.ledger"
    trust = "--trust", run("keygen", "--name", "audit.example", "--out", key).out.strip()
    start = settled(tmp_path, Game().events, "start")
    restore(site, start)
    archive(site, path, "--key", key)
    ahead = grown(tmp_path, "ahead", start, Game("annexe").events)
    annexe, main = restore(new_site(), path, ahead, *trust, "--json").json["pits"]
    assert (annexe["not_covered"], main["not_covered"]) == (annexe["entries"], 0)

    site = new_site()
    restore(site, ahead)
    archive(site, path, "--key", key)
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("DELETE FROM checkpoints WHERE pit = 'annexe'")
    assert "checkpoint of pit annexe" in restore(new_site(), path, *trust, status=3).err


def test_a_worker_that_was_starting_when_a_restore_began_stops(new_site, tmp_path):
    site = new_site()
    restore(site, settled(tmp_path, Game().events))
    too_soon = "import roundproof_services.worker.main as m; m.check_history = lambda *_: None; "
    program = f"{too_soon}from roundproof_cli.main import main; main()"
    worker = site.start(command=[COMMAND[0], "-c", program])
    assert "had not finished when this worker started" in worker.refusal()


def test_no_worker_starts_on_a_restore_that_never_committed(site, tmp_path, monkeypatch):
    ledger = settled(tmp_path, Game().events)

    async def stopped(_):
        raise Unfinished("the machine went away")

    with monkeypatch.context() as patch:
        patch.setattr(KafkaLog, "commit", stopped)
        restore(site, ledger, status=3)
    assert "had not finished" in site.start().refusal()
    restore(site, ledger)
    site.start()
    assert play(site, Game().events) == ["duplicate"]
