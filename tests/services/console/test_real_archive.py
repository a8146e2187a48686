"""The console on an archive that a real archiver is writing, from a real broker and worker."""

import html
import re
import shlex
import signal
import string

from playwright.sync_api import expect

from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.store import Store
from roundproof_replay.wording import Words
from roundproof_sandbox.processes import spawn, stop
from tests.support.archiving import Archiving
from tests.support.cases import as_bytes
from tests.support.commands import COMMAND, run, wait_for
from tests.support.play import Game


def test_from_an_event_on_kafka_to_an_open_page_and_its_evidence(site, serve, page, tmp_path):
    game, archive, key = Game(), tmp_path / "archive.ledger", tmp_path / "key"
    trust = "--trust", run("keygen", "--name", "a.example", "--out", key).out.strip()

    def publish():
        site.publish(as_bytes(game.events[len(site.events) :]))

    publish()
    site.start()
    site.wait_until_settled()
    command = ["archive", *site.source, "--ledger", str(archive), "--key", str(key), "--follow"]
    archiver = spawn([*COMMAND, *command], log := tmp_path / "archiver.log")
    try:
        wait_for(lambda: "and following" in log.read_text(), log)
        console = serve("console", "--ledger", archive, *trust)
        page.goto(f"{console.url}/?zone=UTC")
        meter, freshness = page.locator(".meter"), page.locator("#freshness")
        expect(freshness).to_have_text("")

        game.play("Ah Ad", "As Kd Ks 2c 7h", "Qc 3d", progressive=100)
        publish()
        expect(page.locator("#wins")).to_contain_text("acme/ann")
        expect(meter).to_have_text("USD 10,000.22")

        archiver.send_signal(signal.SIGSTOP)
        try:
            game.adjust_jackpot(meter=500)
            publish()
            expect(freshness).to_contain_text("The archive is behind")
            expect(meter).to_have_text("USD 10,000.22")
        finally:
            archiver.send_signal(signal.SIGCONT)
        expect(meter).to_have_text("USD 10,005.22")
        expect(freshness).to_have_text("")

        evidence = console.get("/evidence?round=r1&operator=acme&player=ann")
        (tmp_path / "evidence.json").write_text(evidence.text)
        run("verify", tmp_path / "evidence.json", *trust)
    finally:
        stop(archiver)


def test_open_pages_follow_an_archiver_that_seals_and_lets_go(site, serve, page):
    game, archiving = Game(), Archiving(site, site.folder / "volumes")
    left_open = Words()("anomaly_title.round_left_open")

    def publish():
        site.publish(as_bytes(game.events[len(site.events) :]))

    def has_let_go():
        with Store.reading(archiving.ledger) as store:
            return let_go_of(store, "main") == store.size_of("main") > len(game.events)

    game.open("stuck")
    game.ante()
    game.play("8h Td", round="r1", progressive=100)
    publish()
    site.start()
    archiver = archiving.follow("--volume-seconds", 1)
    try:
        wait_for(lambda: "and following" in archiving.log.read_text() and has_let_go(), "a volume")
        for number, ledger in enumerate((archiving.ledger, archiving.location), 2):
            console = serve("console", "--ledger", ledger, "--trust", archiving.verifier)
            page.goto(f"{console.url}/?zone=UTC")
            game.play("Ah Ad", "As Kd Ks 2c 7h", "Qc 3d", round=f"r{number}", progressive=100)
            publish()
            expect(page.locator("#wins")).to_contain_text(f"r{number}")
            wait_for(has_let_go, "the next volume")
            expect(page.locator("#alarms")).to_contain_text(left_open)
            expect(page.locator("#damage")).to_have_text("")
            assert ("sealed volumes" in page.locator("#freshness").inner_text()) == (number == 3)
            assert console.get("/api/v1/pits/main/rounds/r1").status == 200
        link = page.locator("#alarms").get_by_role("link", name=left_open)
        alarms = html.unescape(console.get(link.get_attribute("href")).text)
        (rounds := site.folder / "rounds.jsonl").write_text(
            console.get(re.search(r'href="(/alarms/rounds[^"]*)', alarms)[1]).text
        )
        command = string.Template(re.search("<code>(roundproof void.*?)</code>", alarms)[1])
        values = {"CASE": "c", "REASON": "stuck", "APPROVER": "lee", "REQUESTER": "kim"}
        words = shlex.split(command.substitute(values, BROKERS=site.cluster.kafka))
        assert str(archiving.location) in words
        run("void", "--rounds", rounds, *words[4:], "--prefix", site.cluster.prefix, "--yes")
        expect(page.locator("#alarms")).not_to_contain_text(left_open)
    finally:
        stop(archiver)
