"""Holds, from a real worker to the reference wallet, by every road."""

import subprocess
import sys

import pytest

from roundproof.models import Instruction
from roundproof_sandbox.processes import free_ports
from tests.support.cases import as_bytes
from tests.support.commands import COMMAND, run, wait_for
from tests.support.controls import ORIGIN, Controlled, key, reviewed
from tests.support.ledger_play import LedgerGame
from tests.support.real_parts import ROOT
from tests.support.release_1 import COMMIT, unpacked
from tests.support.restoring import archive
from tests.wallets.flawed import SECRET

WALLET = ROOT / "examples" / "wallet"
LAST = "SELECT 1 FROM instructions WHERE seq = %s"
READ_AS_RELEASE_1 = """
import sys
from roundproof import WalletConsumer

with WalletConsumer(sys.argv[1], prefix=sys.argv[2]) as consumer:
    for instruction, _ in consumer.until_now():
        assert "withheld" not in type(instruction).model_fields
        print(instruction.model_dump_json())
"""
PAYMENTS = [
    ("r0", "settlement", 5000),  # From before the controls.
    ("r1", "settlement", 3100),
    ("r2", "settlement", 3100),
    ("r3", "settlement", 3100),
    ("r1", "release", 103_002),
    ("r2", "forfeit", 0),
    ("r4", "refund", 0),
    ("r4", "release", 200_000),
    ("r3", "resettlement", -3100),  # She had other cards, and lost.
    ("r1", "void", -103_002),
    ("unopened", "refund", 0),
    ("unopened", "forfeit", 0),
    ("late", "refund", 0),
    ("late", "release", 9000),  # Its round opened in between, so only this one has a `table`.
]


@pytest.fixture
def paid(site):
    """The lines of the wallet topic, for a pit that got controls after its first round."""
    game = reviewed()
    game.resolve(LedgerGame.of(game.events).results[-1].paid[0])
    game.correct({1: "3h 5s"}, round="r3")
    game.void(round="r1")
    game.resolve(*game.ante(amount=9000, round="unopened").paid, "forfeit")
    (refund,) = game.ante(amount=9000, round="late").paid
    game.open("late")
    game.resolve(refund)

    events = as_bytes(game.events)
    without_a_root = site.start()  # One with a root would not start the pit.
    site.publish(events[:1])
    site.wait_until_settled()
    without_a_root.stop()
    site.start("a", "--root", key(ORIGIN))
    site.publish(events[1:])
    site.judge()
    return run("export", "wallet", *site.source).out.splitlines()


def check_book(book, example, paid):
    content = [each for (each,) in book.db.execute("SELECT content FROM instructions ORDER BY seq")]
    assert content == paid
    moved = book.db.execute(
        """SELECT content::json->>'round', content::json->>'kind', amount
           FROM movements JOIN instructions USING (id) ORDER BY seq"""
    )
    assert moved.fetchall() == PAYMENTS
    total = sum(amount for *_, amount in PAYMENTS)
    assert book.balance_and_debt(example.Account("acme", "ann", "USD")) == (total, 0)


@pytest.mark.parametrize("waits_for_the_archive", [False, True])
def test_from_kafka(site, paid, book, example, database, waits_for_the_archive):
    feed = [sys.executable, WALLET / "from_kafka.py", "--database", database, *site.source]
    if waits_for_the_archive:
        feed += "--after-archive", archive(site, site.folder / "archive.ledger")
    for _ in range(2):
        subprocess.run([*feed, "--until-now"], check=True, timeout=60)
        check_book(book, example, paid)


@pytest.mark.parametrize(("batch", "waits_for_the_archive"), [(1, True), (50, False)])
def test_over_http(site, paid, book, example, database, start, batch, waits_for_the_archive):
    (port,), secret, config = free_ports(1), site.folder / "secret", site.folder / "wallets.toml"
    secret.write_text(SECRET)
    config.write_text(
        f'[operators.acme]\nurl = "http://127.0.0.1:{port}/instructions"\n'
        f'secrets = ["file:{secret}"]\nbatch = {batch}'
    )
    serve = "--database", database, "--operator", "acme", "--secret-file", secret, "--port", port
    wait_for(start(sys.executable, WALLET / "over_http.py", *serve).log.read_text, "the wallet")
    deliver = [*COMMAND, "deliver", *site.source, "--config", config]
    if waits_for_the_archive:
        deliver += "--after-archive", archive(site, site.folder / "archive.ledger")
    start(*deliver)
    wait_for(lambda: book.db.execute(LAST, [len(paid)]).fetchone(), "every instruction")
    check_book(book, example, paid)


def test_a_repeat_with_another_hold_is_a_conflict(book, example):
    (held,) = Controlled(hold_from={}).play().paid
    for _ in range(2):
        book.apply(Instruction(**held))
    for change in {"withheld": 1}, {"hold": None}:
        with pytest.raises(example.Conflict, match="other content"):
            book.apply(Instruction(**held | change))
    assert book.balance_and_debt(example.Account("acme", "ann", "USD")) == (held["staked"], 0)


@pytest.fixture
def release_1(tmp_path):
    absent = f"commit {COMMIT} is not here: clone the repository with its history"
    return unpacked(tmp_path / "release-1") or pytest.skip(absent)


def test_release_1_s_consumer_reads_them_unchanged(release_1, site, paid):
    read = [sys.executable, "-c", READ_AS_RELEASE_1, *site.source[1::2]]
    assert subprocess.check_output(read, env=release_1, text=True).splitlines() == paid


def test_release_1_s_wallet_passes_today_s_check(release_1, database, start, tmp_path):
    for name in "book.py", "over_http.py", "schema.sql":
        show = "git", "show", f"{COMMIT}:examples/wallet/{name}"
        (tmp_path / name).write_bytes(subprocess.check_output(show, cwd=ROOT))
    (port,), secret = free_ports(1), tmp_path / "secret"
    secret.write_text(SECRET)
    who = "--operator", "acme", "--secret-file", secret
    serve = sys.executable, tmp_path / "over_http.py", "--database", database, "--port", port
    wait_for(start(*serve, *who, env=release_1).log.read_text, "the wallet")
    url = f"http://127.0.0.1:{port}"
    where = f"{url}/instructions", "--balance-url", f"{url}/balance?player=p&currency=USD"
    assert "passed  forfeit" in run("wallet-check", *where, *who, "--player", "p").out
