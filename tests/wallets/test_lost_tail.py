"""The reference wallet, when a restore has lost instructions that it had applied."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import psycopg
import pytest

from roundproof import WalletPosition
from roundproof.models import Instruction
from roundproof_sandbox.processes import free_ports
from roundproof_sandbox.wallet_check.endpoint import Account, Failed, endpoint_of
from roundproof_sandbox.wallet_check.probe import Probe
from tests.support.cases import as_bytes, settled
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import SECRETS, Deliverers, write_to_wallet_topic
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.wallets.test_reference_wallet import FROM_KAFKA, OVER_HTTP, one, take_stakes

TAKE_BACK = sys.executable, ROOT / "examples" / "wallet" / "take_back.py"
TABLES = "accounts", "movements", "instructions", "positions", "taken_back", "awaited"
WIN = Instruction(**Game().play().paid[0])


@pytest.fixture
def take_back(example):
    from take_back import take_back

    return take_back


@pytest.fixture
def wallet(database, start, tmp_path):
    """Over HTTP, at `.url`."""
    (port,), secret = free_ports(1), tmp_path / "secret"
    secret.write_text(SECRETS["NEW"])
    who = "--operator", "acme", "--secret-file", secret
    wallet = start(*OVER_HTTP, "--database", database, *who, "--port", port)
    wait_for(wallet.log.read_text, "the wallet")
    wallet.url, wallet.secret = f"http://127.0.0.1:{port}/instructions", secret
    return wallet


def paid(seq, amount=100, **changes):
    usual = {"id": f"{changes.get('pit', 'main')}-{seq}", "seq": seq, "amount": amount}
    return Instruction(**WIN.model_dump() | usual | changes)


def feed(book, *instructions):
    for each in instructions:
        book.apply(each, WalletPosition(each.pit, each.operator, each.seq, 0, each.seq, True))


def everything(book):
    return {name: set(book.db.execute(f"SELECT * FROM {name}")) for name in TABLES}


def nets(book):
    """By operator and player. The movements must explain them."""
    query = """SELECT operator, player, net, coalesce(sum(amount), 0) FROM accounts
               LEFT JOIN movements USING (operator, player, currency) GROUP BY 1, 2, 3"""
    rows = book.db.execute(query).fetchall()
    assert all(net == moved for *_, net, moved in rows)
    return {f"{operator}/{player}": net for operator, player, net, _ in rows}


def seqs(book):
    return {(each.pit, each.operator): each.seq for each in book.positions()}


def as_an_earlier_version_left_it(book):
    book.db.execute("DROP TABLE instructions, taken_back, awaited")
    book.create_tables()


def while_held(book, database, first, second):
    """Runs `second` while `first`, on another connection, is about to commit."""
    with closing(type(book)(database)) as rival, ThreadPoolExecutor(1) as thread:
        with book.db.transaction():
            first(book)
            waiting = thread.submit(second, rival)
            query = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            wait_for(lambda: waiting.done() or one(book, query), "the second to wait")
        return waiting.result()


def test_a_known_id_or_seq_with_other_content_changes_nothing(book, example):
    first = paid(1, reason="'; --\x00皇")
    feed(book, first)
    before = everything(book)
    other_line = WIN.lines[0].model_dump() | {"debit": "another"}
    for changes, words in (
        ({"amount": 101}, "another amount"),
        ({"player": "bob"}, "another account"),
        ({"currency": "EUR"}, "another account"),
        ({"seq": 2}, "other content"),
        ({"pit": "salon"}, "other content"),
        ({"lines": [other_line, *WIN.lines[1:]]}, "other content"),
        ({"a_later_field": 1}, "other content"),
        ({"id": "new"}, "known with another id"),
        ({"id": "new", "player": "bob"}, "known with another id"),
    ):
        with pytest.raises(example.Conflict, match=words):
            feed(book, Instruction(**first.model_dump() | changes))
    respelt = json.dumps(first.model_dump(mode="json") | {"at": first.at.isoformat()}, indent=1)
    feed(book, first, Instruction.model_validate_json(respelt))
    assert everything(book) == before
    assert nets(book) == {"acme/ann": 100}


@pytest.mark.parametrize("rival", [paid(1, round="r2"), paid(1, id="new", player="bob")])
def test_of_two_contents_at_once_only_one_is_paid(book, example, database, rival):
    with pytest.raises(example.Conflict):
        while_held(book, database, lambda it: feed(it, paid(1)), lambda it: feed(it, rival))
    assert nets(book) == {"acme/ann": 100}


def test_rows_of_an_earlier_version_are_compared_by_what_they_hold(book, example):
    feed(book, paid(1))
    as_an_earlier_version_left_it(book)
    feed(book, paid(1), paid(2))
    for other in (paid(1, 101), paid(1, player="bob")):
        with pytest.raises(example.Conflict):
            feed(book, other)
    assert nets(book) == {"acme/ann": 200}


def test_taking_back_undoes_one_tail_and_lets_the_new_one_in(book, example, take_back):
    lost = paid(2, 500), paid(3, -30, player="bob'; --"), paid(4, 0), paid(5, 7)
    feed(book, paid(1), *lost)
    feed(book, *(paid(seq, 1, pit="salon") for seq in (1, 2)))
    feed(book, *(paid(seq, 1, operator="bolt") for seq in (1, 2)))
    ann = example.Account("acme", "ann", "USD")
    book.debit("main-2", ann, 600)  # A debit may have an instruction's id.

    assert [take_back(book, "main", "acme", 1) for _ in range(2)] == [4, 0]
    assert nets(book) == {"acme/ann": -498, "acme/bob'; --": 0, "bolt/ann": 2}
    assert book.balance_and_debt(ann) == (0, 498)
    assert seqs(book) == {("main", "acme"): 1, ("salon", "acme"): 2, ("main", "bolt"): 2}
    record = book.db.execute("SELECT id, seq, amount, content FROM taken_back ORDER BY seq")
    assert list(record) == [(it.id, it.seq, it.amount, it.model_dump_json()) for it in lost]

    with pytest.raises(example.Refused, match="again from seq 2"):
        feed(book, paid(3))
    feed(book, paid(1), paid(2, 1000, id="main-5"), paid(3, 20))
    assert nets(book)["acme/ann"] == 522
    assert seqs(book)["main", "acme"] == 3

    assert take_back(book, "main", "acme", 0) == 3
    assert nets(book)["acme/ann"] == -598
    assert ("main", "acme") not in seqs(book)
    assert one(book, "SELECT count(*) FROM taken_back WHERE id = 'main-5'") == 2


def test_a_wallet_that_was_behind_the_restore_is_left_as_it_is(book, example, take_back):
    feed(book, paid(1))
    before = everything(book)
    assert take_back(book, "main", "acme", 5) == 0
    with pytest.raises(example.Refused, match="not a seq"):
        take_back(book, "main", "acme", -1)
    assert everything(book) == before


def test_taking_back_is_all_or_nothing(book, take_back):
    feed(book, paid(1), paid(2), paid(3, player="bob"))
    before = everything(book)
    book.db.execute("ALTER TABLE awaited ADD CHECK (false)")  # Fails its last statement.
    with pytest.raises(psycopg.errors.CheckViolation):
        take_back(book, "main", "acme", 1)
    assert everything(book) == before


def test_taking_back_waits_for_an_instruction_that_is_being_applied(book, database, take_back):
    feed(book, paid(1))
    late, undo = lambda it: feed(it, paid(2)), lambda it: take_back(it, "main", "acme", 1)
    assert while_held(book, database, late, undo) == 1
    assert nets(book) == {"acme/ann": 100}


def test_lost_rows_without_a_seq_must_be_named(book, database):
    def command(*options):
        stream = "--database", database, "--pit", "main", "--operator", "acme"
        done = subprocess.run([*TAKE_BACK, *stream, *options], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    feed(book, paid(1, 1), paid(2, 20))
    as_an_earlier_version_left_it(book)
    feed(book, paid(3, 300), paid(4, 4000))
    assert command("--seq", "3") == (0, "Instructions taken back: 1.\n")
    before = everything(book)
    for options, words in (
        ((), "after --older"),
        (("--older", "main-2", "typo"), "the id 'typo'"),
        (("--older", "main-3"), "the id 'main-3'"),
    ):
        status, said = command("--seq", "1", *options)
        assert (status, words in said) == (1, True), said
    assert everything(book) == before
    assert command("--seq", "2", "--older") == (0, "Instructions taken back: 1.\n")
    assert command("--seq", "1", "--older", "main-2", "main-2")[0] == 0
    feed(book, paid(2, 50))
    assert nets(book) == {"acme/ann": 51}


def test_from_kafka_stops_at_a_conflict_with_an_alarm(cluster, book, database):
    book.apply(paid(2))
    write_to_wallet_topic(
        cluster, *(each.model_dump_json().encode() for each in (paid(1), paid(2, 5), paid(3)))
    )
    command = *FROM_KAFKA, "--database", database, *on(cluster), "--until-now"
    for _ in range(2):  # A restart does not get past it.
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1
        assert "ALARM instruction_conflict: The instruction 'main-2'" in done.stderr
        assert (nets(book), seqs(book)) == ({"acme/ann": 200}, {("main", "acme"): 1})


@pytest.mark.parametrize("batch", [1, 500])
def test_deliver_parks_and_the_manual_makes_it_good(
    batch, cluster, book, example, database, wallet, shell, tmp_path
):
    """The ledger was restored to seq 1. Then r2 came again alike, r3 otherwise, and r4 never."""
    old, new = Game(), Game()
    for game in (old, new):
        game.play(round="r1")
        game.play(round="r2")
    lost = old.play(round="r3").paid + old.play(round="r4").paid
    new.play(round="r3", hole="3h 8d")
    new.open("r5")
    new.adjust(11, "bob")
    (tmp_path / "restored.ledger").symlink_to(settled(tmp_path, new.events, "new"))
    owed = run("export", "wallet", "--ledger", tmp_path / "restored.ledger")
    expected = take_stakes(book, example, as_bytes(old.events))
    for each in [*owed.lines[:2], *lost]:
        book.apply(Instruction(**each))
    before = everything(book)

    write_to_wallet_topic(cluster, *owed.raw.splitlines())

    page = (ROOT / "docs" / "wallets" / "wallets.md").read_text()
    section = page.partition("## After a restore\n")[2].replace("localhost:9092", cluster.kafka)
    section = section.replace("dbname=wallet", f"'{database}'").replace("seq 90", "seq 1")
    blocks = re.findall(r"```sh\n(.*?)```", section.replace("seq 91", "seq 2"), re.DOTALL)
    reconcile, take_back, redeliver, *_ = blocks

    def differences(status):
        findings = json.loads(shell(f"{reconcile.strip()} --json", status))["findings"]
        return {
            (each["finding"], each["id"], Decimal(each["book_amount"] or 0) > 0)
            for each in findings
            if each["finding"] != "cancelled"
        }

    with Deliverers(cluster, tmp_path) as deliverers:
        deliverers.start(
            f'[operators.acme]\nurl = "{wallet.url}"\n'
            f'secrets = ["env:NEW"]\nfirst_retry = 0.05\npark_after = 0.3\nbatch = {batch}'
        )
        assert "422" in wait_for(deliverers.parked, "delivery to be parked")["acme"]
        alarm = f"ALARM instruction_conflict: The instruction {lost[0]['id']!r}"
        assert alarm in wallet.log.read_text()
        assert everything(book) == before
        stakes = {each["debit"]: each["stake"] for each in lost[1]["lines"]}
        assert differences(1) == {
            ("wrong_amount", lost[0]["id"], True),
            ("unknown", lost[1]["id"], True),
            ("missing", owed.lines[-1]["id"], False),
            *(("unknown", debit, False) for debit in stakes),
        }

        assert shell(take_back) == "Instructions taken back: 3.\n"
        shell(redeliver)
        applied = "SELECT count(*) FROM instructions"
        wait_for(lambda: one(book, applied) == len(owed.lines), "the new instructions")
    ann = example.Account("acme", "ann", "USD")
    for debit, stake in stakes.items():
        book.roll_back(debit, ann)
        expected[ann] += stake
    for each in owed.lines:
        expected[ann._replace(player=each["player"])] += each["amount"]
    assert nets(book) == {f"acme/{account.player}": net for account, net in expected.items()}
    assert differences(0) == set()


def test_a_batch_is_applied_up_to_its_conflict(book, wallet):
    account = Account("acme", "ann", "USD")
    probe = Probe(endpoint_of(wallet.url, wallet.url, account, wallet.secret, 30), account)
    feed(book, paid(1, 1), paid(1, 1, pit="salon"))
    batch = paid(1, 1), paid(2, 20), paid(1, 300, pit="salon"), paid(3, 4000)
    for _ in range(2):
        with pytest.raises(Failed, match=r"422.*salon-1"):
            probe.send([each.model_dump(mode="json") for each in batch])
        assert nets(book) == {"acme/ann": 22}
