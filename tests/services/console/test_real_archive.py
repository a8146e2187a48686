"""The console on an archive that a real archiver is writing, from a real broker and worker."""

import signal

from playwright.sync_api import expect

from roundproof_sandbox.processes import spawn, stop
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
