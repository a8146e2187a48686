"""Bets that nobody paid for, from a real worker to the reference wallet, as the manual tells it."""

import re
from contextlib import closing

from roundproof_client.connection.cluster import Cluster
from roundproof_sandbox.processes import free_ports, stop
from roundproof_services.delivery.bookmarks import Bookmarks
from tests.support.cases import as_bytes
from tests.support.commands import on, run, wait_for
from tests.support.controls import ORIGIN, Controlled, key
from tests.support.deliveries import SECRETS, Deliverers
from tests.support.real_parts import ROOT
from tests.support.restoring import archive
from tests.wallets.test_reference_wallet import OVER_HTTP

DEPOSIT = 100_000


def evening():
    """Ann's r2 and r3 are forged: a held win and a held refund, which officers then release."""
    game = Controlled(publish=False, hold_from={"USD": 2000})
    game.publish()
    real = game.play("8h 3s", round="r1").paid
    forged = game.play(round="r2").paid + game.ante(amount=9000, round="r3").paid
    forged += [game.resolve(each).paid[0] for each in list(forged)]
    real += game.ante("bob", round="r4").paid
    later = game.play(round="r5").paid
    later += game.resolve(later[0]).paid
    return game.events, real, forged, later


def commands_of_the_manual(cluster):
    page = (ROOT / "docs" / "wallets" / "set-aside.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    return [each.replace("BROKER", cluster.kafka) for each in blocks]


def until_carried_out(cluster):
    with closing(Bookmarks(cluster)) as bookmarks:
        order = bookmarks.read_order("acme")
        wait_for(lambda: bookmarks.read("acme").last_order == order.id, "the order")


def test_they_are_set_aside_and_never_paid_even_after_a_restore(
    site, book, example, database, start, shell, tmp_path
):
    events, real, forged, later = evening()
    owed = {"ann": DEPOSIT, "bob": DEPOSIT}
    for player in owed:
        book.deposit(player, example.Account("acme", player, "USD"), DEPOSIT)
    for bet in events:
        if bet["type"] == "bet_placed" and bet["round"] not in ("r2", "r3"):
            account = example.Account("acme", bet["player"], "USD")
            book.debit_bets(
                bet["debit"], account, "main", bet["round"], {bet["bet"]: bet["amount"]}
            )
            owed[bet["player"]] -= bet["amount"]
    site.start("a", "--root", key(ORIGIN))
    site.publish(as_bytes(events))
    site.wait_until_settled()
    ledger = archive(site, tmp_path / "archive.ledger")

    (port,), secret = free_ports(1), tmp_path / "secret"
    secret.write_text(SECRETS["NEW"])
    who = "--operator", "acme", "--secret-file", secret, "--port", port
    wallet = start(*OVER_HTTP, "--database", database, *who, "--check-debits")
    wait_for(wallet.log.read_text, "the wallet")
    settings = (
        f'[operators.acme]\nurl = "http://127.0.0.1:{port}/instructions"\nsecrets = ["env:NEW"]\n'
        'on_reject = "set_aside"\npark_after = 0\nbatch = 50'
    )
    status, resend, write_off, listing, save, carry_over = commands_of_the_manual(site.cluster)

    def check_paid(instructions):
        ids = book.db.execute("SELECT id FROM movements WHERE kind = 'instruction'").fetchall()
        assert {id for (id,) in ids} == {each["id"] for each in instructions}
        for player, net in book.db.execute("SELECT player, net FROM accounts"):
            theirs = (each["amount"] for each in instructions if each["player"] == player)
            assert net == owed[player] + sum(theirs)

    with Deliverers(site.cluster, tmp_path) as deliverers:
        first = deliverers.start(settings, ROUNDPROOF_AFTER_ARCHIVE=str(ledger))
        deliverers.until_set_aside(*(each["id"] for each in forged + later))
        assert "was never taken from this player" in shell(status)
        shell(f"{resend.strip()} || test $? = 3")  # It is 0 if the answer is slow to come.
        until_carried_out(site.cluster)
        check_paid(real)
        for count, one in enumerate(forged):
            waiting = deliverers.until_set_aside(*(each["id"] for each in forged[count:] + later))
            assert ("releases the hold" in waiting[0]["answer"]) == (one["kind"] == "release")
            shell(f"echo y | {write_off.replace(' ID ', ' ' + one['id'] + ' ')}")
            until_carried_out(site.cluster)
        deliverers.until_set_aside()
        stop(first)
    check_paid(real + later)
    assert shell(listing).count("never debited") == len(forged)

    rows = book.db.execute(
        "SELECT id, player, currency, amount FROM movements WHERE kind <> 'deposit'"
    )
    lines = ["id,player,currency,amount", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "book.csv").write_text("\n".join(lines))
    compare = tmp_path / "book.csv", "--ledger", ledger, "--operator=acme", "--minor-units"
    findings = run("reconcile", *compare, "--json", status=1).json["findings"]
    missing = {each["id"] for each in findings if each["finding"] == "missing"}
    assert {each["id"] for each in forged if each["amount"]} <= missing

    shell(save)
    new = Cluster.at(site.cluster.kafka, f"{site.cluster.prefix}-new")
    run("restore", ledger, *on(new))
    shell(f"{carry_over.strip()} --prefix {new.prefix}")
    rejections = wallet.log.read_text().count("ALARM not_debited")
    with Deliverers(new, tmp_path) as deliverers:
        deliverers.start(settings, ROUNDPROOF_AFTER_ARCHIVE=str(ledger))

        def has_caught_up():
            deliveries = run("status", *on(new), "--json").json["deliveries"]
            return [(each["lag_offsets"], each["set_aside"]) for each in deliveries] == [(0, [])]

        wait_for(has_caught_up, "all to be sent again")
    assert wallet.log.read_text().count("ALARM not_debited") == rejections
    check_paid(real + later)
