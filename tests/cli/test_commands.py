import json
import os
import re
import socket
from importlib import import_module
from pkgutil import iter_modules

import pytest
from typer.main import get_command

from roundproof_cli import commands
from roundproof_cli.main import COMMANDS, app
from tests.support.cases import events_of, settled
from tests.support.commands import run, run_process
from tests.support.play import Game


def every_command(command=None, path=()):
    command = command or get_command(app)
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from every_command(child, (*path, name))


@pytest.mark.parametrize("path", list(every_command()), ids=" ".join)
def test_every_command_has_help_with_an_example(path):
    assert f"Example: roundproof {' '.join(path)}".strip() in run(*path, "--help").out


def test_every_command_that_a_module_defines_is_listed():
    defined = []
    for module in iter_modules(commands.__path__, f"{commands.__name__}."):
        group = import_module(module.name).commands
        names = [each.name or each.callback.__name__ for each in group.registered_commands]
        defined += [group.info.name] if isinstance(group.info.name, str) else names
    assert sorted(name.replace("_", "-") for name in defined) == sorted(COMMANDS)


def test_the_help_describes_every_command_and_imports_none():
    ran = run_process("--help", env=os.environ | {"PYTHONVERBOSE": "1"})
    for name, command in get_command(app).commands.items():
        assert re.search(rf"^  {name} +{re.escape(command.help[:15])}", ran.out, re.M)
    assert "import 'roundproof_cli.main'" in ran.err
    assert f"import '{commands.__name__}." not in ran.err


def test_a_mistyped_command_is_refused_by_name():
    assert "No such command 'audi'" in run("audi", status=2).err
    assert "No such command 'amend'" in run("amend", status=2).err


@pytest.mark.parametrize(
    "command",
    ["audit", "export wallet", "find", "report revenue", "rules show", "simulate", "watch"],
)
def test_work_on_a_file_loads_no_other_command_and_no_kafka_client(command, tmp_path):
    ledger = settled(tmp_path, run("simulate", "--rounds", 1, "--pits", 1).raw.splitlines())
    telling = os.environ | {"ROUNDPROOF_LEDGER": str(ledger), "PYTHONVERBOSE": "1"}
    loaded = re.findall(r"^import '(.+?)'", run_process(*command.split(), env=telling).err, re.M)
    ours = [name.rpartition(".")[2] for name in loaded if name.startswith(f"{commands.__name__}.")]
    assert ours == command.split()[:1]
    assert not {"kafka", "aiokafka", "faust"} & set(loaded)


def test_settings_come_from_variables_and_flags_win(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_LEDGER", str(tmp_path / "l"))
    run("settle", events_of("mis-scan"))
    assert run("jackpot", "--json").json["pit"] == "main"
    monkeypatch.setenv("ROUNDPROOF_KAFKA", "127.0.0.1:1")
    assert "Give one source" in run("audit", status=2).err
    run("audit", "--ledger", tmp_path / "l")


@pytest.mark.parametrize(
    "command",
    [
        ("audit",),
        ("export", "wallet"),
        ("publish", events_of("mis-scan")),
        ("worker", "--dir", "w"),
    ],
    ids=lambda command: command[0],
)
@pytest.mark.slow
def test_an_absent_broker_gets_one_sentence(command, tmp_path):
    with socket.socket() as ours_but_not_listening:
        ours_but_not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours_but_not_listening.getsockname()[1]}"
        quick = os.environ | {"ROUNDPROOF_TIMEOUT": "0.3"}
        ran = run_process(*command, "--kafka", address, status=3, cwd=tmp_path, env=quick)
    assert ran.err.endswith(f"No Kafka broker answered at {address} within 0.3 seconds.\n")
    assert ran.err.count("\n") == 1


def test_a_simulation_repeats_from_its_seed_and_its_mishaps_are_optional(tmp_path):
    def verdicts(*options):
        ledger = settled(tmp_path, run("simulate", *options).raw.splitlines(), str(len(options)))
        entries = run("export", "entries", "--ledger", ledger).lines
        return {
            each.get("warning", "")[:4] or each["code"] or each["verdict"]
            for each in entries
            if each["kind"] == "event"
        }

    assert run("simulate").raw == run("simulate").raw != run("simulate", "--seed", 2).raw
    events = run("simulate", "--rounds", 24).lines
    assert sum(event["type"] == "round_closed" for event in events) == 24
    for field, count in (("pit", 2), ("table", 6), ("operator", 3), ("currency", 5)):
        assert len({event[field] for event in events if field in event}) == count
    assert verdicts() == verdicts("--players", 30, "--rounds", 3) == {"accepted"}
    mishaps = "--retries", 0.1, "--late-bets", 0.1, "--mis-scans", 0.2
    assert verdicts(*mishaps) == {"accepted", "duplicate", "too_late", "card"}


def test_a_story_tells_everything_and_users_text_stays_text(tmp_path):
    game = Game()
    game.open(dealer="[red]Eve\u202e")
    game.ante()
    game.bet("bonus", 500)
    game.ante("bo", 2)
    game.close_betting()
    game.bet("progressive", 100)
    game.deal(1, "Ah Ad")
    game.deal(2, "5h 6h")
    game.bet("flop", 2000)
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    game.close()
    game.correct({"dealer": "Jc Jd"}, reason="video\x1b[2J\nVerdict: forged")
    out = run("replay", "r1", "--ledger", settled(tmp_path, game.events)).out
    for words in (
        "[red]Eve\\u202e",
        "Refused (too_late)",
        "The stake of USD 1.00 is refunded",
        "acme/bo had not decided when the flop came, which is a fold",
        "best five Ah Ad Js 9h 7d",
        "The Bonus pays 30 to 1 for a pair of aces",
        "USD 5.00 x 30 + USD 5.00 stake = USD 155.00",
        "Revision 2: settled again",
        "approved by lee: video\\x1b[2J\\nVerdict: forged",
        "takes back USD 50.00",
        "consistent with itself",
    ):
        assert words in out
    assert re.search(r"meter +USD 10,000.00 +USD 10,000.00", out)


def check_demo(ran, folder):
    for words in ("p1:royal_flush", "p3:straight_flush", "too_late", "Verdict: verified"):
        assert words in ran.out
    suggested = re.findall(r"^  \S*roundproof (.*)$", ran.out.partition("Try next:")[2], re.M)
    assert len(suggested) >= 4
    for command in suggested:
        if not command.startswith("console"):
            run_process(*command.split(), cwd=folder)


@pytest.mark.slow
def test_the_embedded_demo_runs_twice_without_java(tmp_path):
    no_java = os.environ | {"PATH": "", "JAVA_HOME": ""}
    run_process("demo", cwd=tmp_path, env=no_java)
    ran = run_process("demo", "--kafka", "auto", cwd=tmp_path, env=no_java)
    check_demo(ran, tmp_path)
    assert "ran without Kafka. Kafka needs Java 17" in ran.out
    assert "apt install" in run_process("kafka", "run", cwd=tmp_path, env=no_java, status=3).err


def test_the_demo_replaces_only_its_own_files(tmp_path):
    (tmp_path / "events.jsonl").write_text(json.dumps({"mine": 1}))
    assert "not the demo's" in run("demo", "--dir", tmp_path, status=2).err
