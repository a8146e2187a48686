import json
import re
import sys
from collections import Counter
from contextlib import closing

import psycopg
import pytest

from roundproof.models import Instruction
from roundproof_client.connection.clients import ordered_producer
from roundproof_sandbox.processes import free_ports
from tests.support.cases import settled, simulated
from tests.support.commands import COMMAND, on, run, wait_for
from tests.support.play import APPROVAL, Game
from tests.support.real_parts import ROOT
from tests.wallets.flawed import SECRET

FROM_KAFKA = sys.executable, ROOT / "examples" / "wallet" / "from_kafka.py"
OVER_HTTP = sys.executable, ROOT / "examples" / "wallet" / "over_http.py"
DEPOSIT = 10**12


def one(book, query):
    return book.db.execute(query).fetchone()[0]


def test_debits_rollbacks_and_debt(book, example):
    ann = example.Account("acme", "ann'; --", "USD")
    book.deposit("cash", ann, 3000)
    for _ in range(2):
        book.debit("d1", ann, 3000)
    book.roll_back("overtaken", ann)
    for id, stake, words in (
        ("d2", 1, "does not cover"),
        ("d1", 5, "another amount"),
        ("d3", -5, "not a positive"),
        ("overtaken", 1, "rolled back"),
    ):
        with pytest.raises(example.Refused, match=words):
            book.debit(id, ann, stake)
    with pytest.raises(example.Refused, match="another account"):
        book.roll_back("d1", ann._replace(player="bob"))
    assert book.balance_and_debt(ann) == (0, 0)

    game = Game()
    game.open()
    book.apply(Instruction(**game.adjust(-1000, ann.player).paid[0]))
    assert book.balance_and_debt(ann) == (0, 1000)
    for _ in range(2):
        book.roll_back("d1", ann)
    assert book.balance_and_debt(ann) == (2000, 0)
    assert one(book, "SELECT sum(amount) FROM movements") == 2000


def take_stakes(book, example, events):
    """As the game server does. Gives each account's balance before any payout."""
    balances, seen = Counter(), set()
    for bet in (each for each in map(json.loads, events) if each["type"] == "bet_placed"):
        account = example.Account(bet["operator"], bet["player"], bet["currency"])
        if account not in balances:
            book.deposit(repr(account), account, DEPOSIT)
            balances[account] = DEPOSIT
        book.debit(bet["debit"], account, bet["amount"])
        balances[account] -= 0 if bet["debit"] in seen else bet["amount"]
        seen.add(bet["debit"])
    return balances


def test_a_night_balances_through_a_kill_and_two_wallets_at_once(
    site, book, example, database, start, tmp_path
):
    site.start()
    events = simulated(rounds=20)
    closed = next(each for each in map(json.loads, events) if each["type"] == "round_closed")
    events.append(json.dumps(closed | {"id": "void", "type": "round_voided"} | APPROVAL).encode())
    expected = take_stakes(book, example, events)
    instructions = run("export", "wallet", "--ledger", settled(tmp_path, events)).lines
    assert {"settlement", "refund", "void"} <= {each["kind"] for each in instructions}
    for each in instructions:
        expected[each["operator"], each["player"], each["currency"]] += each["amount"]

    def wallet():
        return start(*FROM_KAFKA, "--database", database, *on(site.cluster))

    def applied():
        return one(book, "SELECT count(*) FROM movements WHERE kind = 'instruction'")

    def wait_until_blocked(count):
        query = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_for(lambda: one(book, query) == count, f"{count} wallets inside a transaction")

    def balances():
        rows = book.db.execute("SELECT operator, player, currency, balance FROM accounts")
        return {row[:3]: row[3] for row in rows}

    first = wallet()
    site.publish(events[: len(events) // 2])
    wait_for(applied, "the first payout")
    with psycopg.connect(database) as obstacle:
        obstacle.execute("LOCK positions IN EXCLUSIVE MODE")  # Holds it just before its commit.
        before = balances()
        site.publish(events[len(events) // 2 :])
        wait_until_blocked(1)
        first.kill()
        first.wait()
        assert balances() == before
        assert one(book, "SELECT sum(seq) FROM positions") == applied() < len(instructions)
        rivals = wallet(), wallet()
        wait_until_blocked(3)  # The dead wallet's connection still waits too.
    wait_for(lambda: applied() == len(instructions), "every payout")
    assert balances() == expected
    assert one(book, "SELECT sum(seq) FROM positions") == len(instructions)
    assert [(each.poll(), each.log.read_text()) for each in rivals] == [(None, "")] * 2


def test_deliver_feeds_it_exactly_through_a_kill_inside_a_batch(
    cluster, book, database, start, tmp_path
):
    exported = run("export", "wallet", "--ledger", settled(tmp_path, simulated(rounds=20)))
    with closing(ordered_producer(cluster)) as producer:
        for line, each in zip(exported.raw.splitlines(), exported.lines, strict=True):
            producer.send(cluster.wallet, line, each["pit"].encode())
        producer.flush()
    owed = {each["id"]: each["amount"] for each in exported.lines if each["operator"] == "acme"}
    last = next(each for each in reversed(exported.lines) if each["operator"] == "acme")

    (port,), secret, config = free_ports(1), tmp_path / "secret", tmp_path / "wallets.toml"
    url = f"http://127.0.0.1:{port}"
    secret.write_text(SECRET)
    config.write_text(
        f'[operators.acme]\nurl = "{url}/instructions"\nsecrets = ["file:{secret}"]\nbatch = 500'
    )
    serve = *OVER_HTTP, "--database", database, "--operator", "acme", "--secret-file", secret
    first = start(*serve, "--port", port)
    wait_for(first.log.read_text, "the wallet")
    with psycopg.connect(database) as obstacle, obstacle.transaction(force_rollback=True):
        obstacle.execute("INSERT INTO accounts VALUES ('acme', 'obstacle', 'USD')")
        obstacle.execute(  # The wallet waits to see whether this id commits.
            "INSERT INTO movements VALUES ('instruction', %s, 'acme', 'obstacle', 'USD', 0)",
            [last["id"]],
        )
        start(*COMMAND, "deliver", *on(cluster), "--config", config)
        wait_for(lambda: one(book, "SELECT count(*) FROM pg_locks WHERE NOT granted"), "a batch")
        first.kill()
        first.wait()
    assert 0 < one(book, "SELECT count(*) FROM movements") < len(owed)
    start(*serve, "--port", port)
    wait_for(lambda: one(book, "SELECT count(*) FROM movements") == len(owed), "every payout")
    assert dict(book.db.execute("SELECT id, amount FROM movements").fetchall()) == owed
    assert one(book, "SELECT sum(net) FROM accounts") == sum(owed.values())

    where = f"{url}/instructions", "--balance-url", f"{url}/balance?player=p&currency=USD"
    who = "--operator", "bolt", "--player", "p", "--secret-file", secret
    assert "403" in run("wallet-check", *where, *who, status=1).out


def test_the_commands_of_the_manual(shell, cluster, start, tmp_path):
    page = (ROOT / "docs" / "wallets" / "wallets.md").read_text()
    page = page.partition("### After a trim\n")[0]  # The commands from there on have other tests.
    here = page.replace("8099", str(*free_ports(1))).replace("localhost:9092", cluster.kafka)
    install, prepare, serve, check, feed = re.findall(r"```sh\n(.*?)```", here, re.DOTALL)
    assert install.startswith("pip install")  # Done already, where tests run.
    shell(prepare)
    server = start("sh", "-c", f'cd "$0" && exec {serve}', tmp_path, env=shell.env)
    wait_for(server.log.read_text, "the wallet")
    assert server.log.read_text().startswith("ready")
    *cases, advice, _, last = shell(check).splitlines()[4:]
    assert advice.startswith("advice  other_content: A known id with another amount was refused")
    assert f"It ends with `{last}`" in page
    assert all(f"`{line.removeprefix('passed  ')}`" in page for line in cases)

    (shown,) = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    with closing(ordered_producer(cluster)) as producer:
        producer.send(cluster.wallet, shown.encode(), b"main").get(30)
    for _ in range(2):
        assert re.search(r"ann +\| USD +\| +5000 \| +0", shell(feed))
