"""The drill: the cluster and the workers' disks are lost in mid-round. The manual is followed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest

from roundproof import Publisher, Unfinished
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import free_ports
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_schemas.rules import Rules
from tests.faults.vaults import hold_two, vault
from tests.support.cases import as_bytes
from tests.support.commands import COMMAND, run, wait_for
from tests.support.controls import ORIGIN
from tests.support.controls import key as key_of
from tests.support.deliveries import SECRETS, Deliverers
from tests.support.play import rules
from tests.support.real_parts import ROOT
from tests.support.restoring import exported, play, release
from tests.support.signed import disputed
from tests.support.workers import Site

PITS, ROOTED = 2, ("--root", key_of(ORIGIN))
EXAMPLE = ROOT / "examples" / "wallet"
OFTEN = rules(progressive__p1_bp={"pair": 100, "two_pair": 200, "straight": 1000})
"""Most rounds take a share of the jackpot, so the order of the tables decides the amounts."""


def runbook(title, folder, old, new, **renamed):
    """Its blocks of commands, each as a function that runs it."""
    page = (ROOT / "docs" / "operations" / "restoring.md").read_text()
    section = page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "OLD": old.kafka, "NEW": new.kafka}

    def shell(commands, **more):
        for name, own in renamed.items():
            commands = commands.replace(f"prefix {name}", f"prefix {own}")
        how = {"cwd": folder, "env": env | {"ROUNDPROOF_PREFIX": old.prefix} | more, "text": True}
        done = subprocess.run(["sh", "-ec", commands], capture_output=True, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout

    blocks = re.findall(r"```sh\n(.*?)```", section, re.S)
    return [lambda block=block, **more: shell(block, **more) for block in blocks]


def evening():
    plan = Plan(rounds=150, pits=PITS, tables=3, rules=Rules.model_validate(OFTEN))
    events = list(map(json.loads, simulate(plan)))
    for event in (each for each in events if "operator" in each):
        event |= {"operator": "acme", "player": f"{event['operator']}-{event['player']}"}
    return events


def with_a_vault(events):
    """A pit under controls joins them. The archive has its holds, and the loss takes a release.

    Gives all the events, and the instruction of a hold that nobody resolves before the disaster.
    """
    game = vault("vault")
    (released, _), (waiting, _) = hold_two(game, "r1"), hold_two(game, "r2")
    archived, middle = len(game.events), len(events) // 2
    game.resolve(released)
    hold_two(game, "r3")
    early, late = game.events[:archived], game.events[archived:]
    return [*events[:PITS], *early, *events[PITS:middle], *late, *events[middle:]], waiting


def table_by_table(events):
    """Each table's own order is kept, but the last table comes first."""
    tables = {each["round"]: each["table"] for each in events if "table" in each}
    order = sorted(set(tables.values()), reverse=True)
    return sorted(
        events, key=lambda each: order.index(tables[each["round"]]) if "round" in each else -1
    )


def publish_until_it_fails(cluster, events):
    with suppress(Unfinished), Publisher(cluster.kafka, prefix=cluster.prefix) as publisher:
        for event in events:
            publisher.publish(event)


def owed(site):
    totals = Counter()
    for each in run("export", "wallet", *site.source).lines:
        totals[each["player"], each["currency"]] += each["amount"]
    return dict(totals)


def balances(book):
    rows = book.db.execute("SELECT player, currency, net FROM accounts")
    return {(player, currency): net for player, currency, net in rows}


def is_taken(*request):
    """One is refused while an earlier one waits for a deliverer that is still starting."""
    return run(*request, status=None).status == 0


def count_paid(book):
    return book.db.execute("SELECT count(*) FROM instructions").fetchone()[0]


@pytest.mark.parametrize("waits", [True, False], ids=["after the archive", "at once"])
def test_the_whole_cluster_is_lost(broker, database, book, start, tmp_path, waits):
    events, held = with_a_vault(evening())
    archive, key = tmp_path / "archive.ledger", tmp_path / "audit.key"
    third, prefix = len(events) // 3, f"drill{int(waits)}"
    (tmp_path / "audit.key.pub").write_text(run("keygen", "--name", "audit", "--out", key).out)
    (port,), secret = free_ports(1), tmp_path / "secret"
    secret.write_text(SECRETS["NEW"])
    who = "--database", database, "--operator", "acme"
    wallet = start(
        sys.executable, EXAMPLE / "over_http.py", *who, "--secret-file", secret, "--port", port
    )
    url = f"http://127.0.0.1:{port}/instructions"
    settings = (
        f'[operators.acme]\nurl = "{url}"\nsecrets = ["env:NEW"]\nbatch = 20\npark_after = 0.5'
    )
    gate = {"ROUNDPROOF_AFTER_ARCHIVE": str(archive)} if waits else {}

    def services(site, deliverers):
        follow = "--ledger", archive, "--key", key, "--follow", "--every", "0.2"
        archiver = start(*COMMAND, "archive", *site.source, *follow)
        workers = site.start("a", *ROOTED), site.start("b", *ROOTED)
        return *workers, archiver, deliverers.start(settings, **gate)

    (tmp_path / "old").mkdir()
    with LocalKafka(tmp_path / "old" / "kafka") as kafka:
        old = Cluster.at(kafka.address, prefix)
        create_topics(old, 3)
        with Site(old, tmp_path / "old") as site, Deliverers(old, tmp_path / "old") as deliverers:
            site.start_pits_without_controls(as_bytes(events[:PITS]))
            *_, archiver, deliverer = services(site, deliverers)
            play(site, events[PITS:third])
            first = exported("entries", *site.source)
            wait_for(lambda: "following" in archiver.log.read_text(), "the archiver")
            wait_for(lambda: exported("entries", "--ledger", archive) == first, "the archive")
            wait_for(lambda: balances(book) == owed(site), "the first payouts")
            note = tmp_path / "before.note"
            note.write_bytes(run("checkpoint", "--ledger", archive, "--pit", "pit-1").raw)
            archiver.send_signal(signal.SIGSTOP)
            play(site, events[third : 2 * third])
            if not waits:
                wait_for(lambda: balances(book) == owed(site), "payouts that will be lost")
            load = threading.Thread(target=publish_until_it_fails, args=(old, events[2 * third :]))
            load.start()
            settled = len(run("export", "wallet", *site.source).lines)
            wait_for(lambda: len(run("export", "wallet", *site.source).lines) > settled, "load")
            for process in kafka.nodes[0].process, archiver, deliverer:
                process.kill()
                process.wait()
    shutil.rmtree(tmp_path / "old")

    new = Cluster.at(broker.address, prefix)
    restore, check = runbook("After a disaster", tmp_path, old, new)
    assert "with 5 partitions" in restore(ROUNDPROOF_PARTITIONS="5")
    reached = {pit: len(lines) for pit, lines in exported("wallet", "--ledger", archive).items()}
    assert (count_paid(book) == sum(reached.values())) == waits
    with Site(new, tmp_path) as site, Deliverers(new, tmp_path) as deliverers:
        assert any(
            each["open_rounds"] for each in run("status", *site.source, "--json").json["pits"]
        )
        *_, archiver, deliverer = services(site, deliverers)
        verdicts = Counter(play(site, table_by_table(events)))
        assert verdicts["duplicate"] == third
        if not waits:
            wait_for(deliverers.parked, "the wallet to refuse")
            assert "ALARM instruction_conflict" in wallet.log.read_text()
            assert "wrong_amount" in differences(book, site, tmp_path)
            deliverer.terminate()
            deliverer.wait()
            for pit, seq in reached.items():
                lost = "--pit", pit, "--seq", str(seq)
                subprocess.run([sys.executable, EXAMPLE / "take_back.py", *who, *lost], check=True)
            deliverers.start(settings)
            for pit, seq in reached.items():
                again = "--operator", "acme", "--pit", pit, "--from-seq", seq + 1
                wait_for(partial(is_taken, "redeliver", *site.source, *again), "its turn")
        release(site, held)
        paid = run("export", "wallet", *site.source).lines
        assert [each["round"] for each in paid if each["kind"] == "release"] == ["r1", "r2"]
        wait_for(lambda: count_paid(book) == len(paid), "every payout")
        assert balances(book) == owed(site)
        assert differences(book, site, tmp_path) == set()
        assert waits == ("ALARM" not in wallet.log.read_text())
        archiver.terminate()
        archiver.wait()
        assert "Verdict: verified" in check()
        trust = "--checkpoint", note, "--trust", tmp_path / "audit.key.pub"
        run("audit", *site.source, "--pit", "pit-1", *trust)
        run("audit", "--ledger", archive, "--pit", "vault", *ROOTED)
    load.join()


def differences(book, site, folder):
    """What `reconcile` finds of the credits. No game server has taken the stakes here."""
    path = folder / "book.csv"
    with closing(book.db.cursor()) as cursor, path.open("wb") as file:
        rows = "COPY (SELECT id, player, currency, amount FROM movements) TO STDOUT CSV HEADER"
        with cursor.copy(rows) as copy:
            file.writelines(copy)
    options = "--operator", "acme", "--minor-units", "--json"
    report = run("reconcile", path, *site.source, *options, status=1).json
    return {each["finding"] for each in report["findings"] if each["kind"] != "stake"}


def test_a_planned_move_and_more_partitions(site, tmp_path):
    game, old = disputed(), site.cluster
    key = run("keygen", "--name", "audit", "--out", tmp_path / "audit.key").out
    (tmp_path / "audit.key.pub").write_text(key)
    worker = site.start()
    play(site, game.events)
    worker.stop()
    entries = exported("entries", *site.source)
    with LocalKafka(tmp_path / "kafka") as kafka:
        new = Cluster.at(kafka.address, old.prefix)
        (move,) = runbook("A planned move", tmp_path, old, new)
        assert "Restored" in move()
        assert exported("entries", "--kafka", new.kafka, "--prefix", new.prefix) == entries
    wider = f"{old.prefix}-wider"
    (widen,) = runbook("More partitions", tmp_path, old, old, wider=wider, roundproof=old.prefix)
    assert "with 12 partitions" in widen()
    assert exported("entries", "--kafka", old.kafka, "--prefix", wider) == entries
