import json
import re
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from benchmarks.alarms import lacking_a_card, only_cut
from roundproof_sandbox.processes import spawn
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Mishaps
from tests.analysis.anomalies.nights import Night
from tests.support.commands import COMMAND, run, wait_for

ORDINARY = Path(__file__).parents[2] / "ordinary-files"
APPROVED = "--reason", "short deck", "--requested-by", "kim", "--approved-by", "lee"


def settled(night, folder):
    source = "--ledger", folder / "night.ledger"
    run("settle", night.write(folder / "events.jsonl"), *source)
    return source


@contextmanager
def following(source, log):
    process = spawn([*COMMAND, "watch", *map(str, source), "--follow", "--json"], log)
    try:
        wait_for(lambda: "up to date" in log.read_text() or process.poll(), "the watch to start")
        assert process.poll() is None, log.read_text()
        yield log
    finally:
        process.kill()
        process.wait()


def counted(log, anomaly):
    address = re.search(r"/ready on (\S+)\.", log.read_text())[1]
    with build_opener(ProxyHandler({})).open(f"http://{address}/metrics", timeout=10) as answer:
        name = f'roundproof_watch_alarms_total{{alarm="{anomaly}",pit="main"}} '
        return float(answer.read().decode().partition(name)[2].split()[0])


def test_simulated_play_with_its_usual_mishaps_is_quiet(tmp_path):
    events = b"\n".join(simulate(Plan(rounds=100, mishaps=Mishaps(0.002, 0.005, 0.005))))
    run("settle", "-", "--ledger", tmp_path / "a.ledger", stdin=events)
    ran = run("watch", "--ledger", tmp_path / "a.ledger")
    assert (ran.out, ran.err) == ("", "No anomalies.\n")
    assert "no pit" in run("watch", "--ledger", tmp_path / "a.ledger", "--pit", "x", status=2).err


@pytest.mark.parametrize("form", [("--json",), (), ("--lang", "zh")])
def test_void_takes_the_output(form, tmp_path):
    night = Night()
    night.play_rounds(3, table="T2")
    short = night.play_rounds(38, lacking_a_card, table="{pit} 桌\u202e")
    source = settled(night, tmp_path)
    before = run("export", "entries", *source).raw
    listed = run("watch", *source, *form, status=1)
    assert "\u202e" not in listed.out
    assert run("export", "entries", *source).raw == before
    run("void", "--rounds", "-", *source, "--case", "c1", *APPROVED, "--yes", stdin=listed.raw)
    paid = run("export", "wallet", *source).lines
    assert [each["round"] for each in paid if each["kind"] == "void"] == short


def rounds_of(kind, name, folder):
    run("settle", ORDINARY / name, "--ledger", folder / "ledger")
    found = run("watch", "--ledger", folder / "ledger", "--json", status=1).lines
    return [round_id for each in found if each["alarm"] == kind for round_id in each["rounds"]]


def test_new_decks_dealt_round_the_table(tmp_path):
    listed = rounds_of("factory_order", "unshuffled.jsonl", tmp_path)
    assert listed == ["r1", "r2", "r3", "r4", "r5", "r6"]


def test_a_deck_that_is_only_gathered_and_cut(tmp_path):
    listed = rounds_of("cards_carried_over", "never-shuffled.jsonl", tmp_path)
    assert listed == [f"r{number}" for number in range(2, 27)]  # The first deal was still fair.


def test_an_export_is_read_but_not_followed(tmp_path):
    night = Night()
    night.next_round()
    export = tmp_path / "entries.jsonl"
    export.write_bytes(run("export", "entries", *settled(night, tmp_path)).raw)
    assert run("watch", "--ledger", export, "--json", status=1).json["alarm"] == "round_left_open"
    assert "cannot be followed" in run("watch", "--ledger", export, "--follow", status=2).err


def test_following_a_file_that_grows(tmp_path):
    night = Night()
    night.play_rounds(2)
    with following(settled(night, tmp_path), tmp_path / "watch.log") as log:
        assert counted(log, "factory_order") == 0
        night.play_rounds(1, only_cut)
        settled(night, tmp_path)
        wait_for(lambda: '"rounds": ["r3"]' in log.read_text(), "the anomaly")
        assert counted(log, "factory_order") == 1
        assert counted(log, "debit_reused") == 0
        night.next_round()
        night.ante(debit="d3")
        settled(night, tmp_path)
        wait_for(lambda: '"other_round": "r1"' in log.read_text(), "the reused debit")
        assert counted(log, "debit_reused") == 1


def test_following_kafka(site, tmp_path):
    night = Night()
    night.play_rounds(1, only_cut)
    site.start()
    site.publish([json.dumps(event).encode() for event in night.events])
    site.wait_until_settled()
    assert run("watch", *site.source, "--json", status=1).json["rounds"] == ["r1"]
    with following(site.source, tmp_path / "watch.log") as log:
        sent = len(night.events)
        night.play_rounds(1, only_cut)
        site.publish([json.dumps(event).encode() for event in night.events[sent:]])
        wait_for(lambda: counted(log, "factory_order") == 2, "the second anomaly")
