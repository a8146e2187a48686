"""Release 2's whole file, and what people are handed. Never edit release-2/ to pass these."""

import json
import sqlite3
from base64 import b64decode, b64encode
from contextlib import closing
from pathlib import Path

import pytest

from roundproof_services.console import links
from tests.golden import make_release
from tests.golden.support import RELEASE_2, edit, lines, refused, refused_as_newer, wallet_of
from tests.services.console.conftest import serve
from tests.support.commands import run
from tests.support.controls import key_file
from tests.support.thin_workers import check_indexes

__all__ = ["serve"]
pytestmark = pytest.mark.usefixtures("release_2")

LEDGER = "embedded/ledger.sqlite"
SOURCE = "--ledger", LEDGER
V2 = RELEASE_2.with_name("v2")
"""It has the same play."""
SIGNING = "checkpoint", *SOURCE, "--pit", "main", "--key", "officers/locked.key"
STATEMENT = "operators/statement.jsonl"
RECONCILING = "reconcile", "book.csv", "--minor-units", "--ledger", STATEMENT, "--operator=acme"


@pytest.fixture
def approving(tmp_path):
    return "approve", "officers/release.request", "--key", key_file(tmp_path, "lee"), *SOURCE


@pytest.fixture
def book():
    """Acme's, if it took every stake and paid what it was told to."""
    events = map(json.loads, lines(V2 / "events.jsonl"))
    bets = {each["debit"]: each for each in events if each["type"] == "bet_placed"}
    stakes = [each | {"id": debit, "amount": -each["amount"]} for debit, each in bets.items()]
    moved = [*stakes, *map(json.loads, lines(V2 / "wallet.jsonl"))]
    row = "{id},{player},{currency},{amount}\n".format_map
    rows = [row(each) for each in moved if each["operator"] == "acme"]
    Path("book.csv").write_text("".join(["ID,Player,Currency,Amount\n", *rows]))


def test_golden_files_are_never_written_again():
    with pytest.raises(SystemExit, match="never written again"):
        make_release.main(Path())


def test_a_file_with_the_later_tables_is_sound_and_goes_on():
    with closing(sqlite3.connect(LEDGER)) as sql:
        for table in "hours", "hours_filed", "holds", "checksums", "cosigned":
            assert sql.execute(f"SELECT * FROM {table}").fetchone()
    check_indexes(Path(LEDGER))
    assert wallet_of(LEDGER) == lines(V2 / "wallet.jsonl")
    run("settle", V2 / "sequel-events.jsonl", *SOURCE)
    assert wallet_of(LEDGER) == lines(V2 / "wallet.jsonl") + lines(V2 / "sequel-wallet.jsonl")
    (pit,) = run("audit", *SOURCE, "--policy", "embedded/policy", "--json").json["pits"]
    assert (pit["covered"], len(pit["witnessed_by"])) == (len(lines(V2 / "entries.jsonl")), 1)


def test_the_request_is_approved_and_pays(approving):
    run(*approving, "--yes")
    paid = json.loads(wallet_of(LEDGER)[-1])
    assert (paid["kind"], paid["round"], paid["amount"]) == ("release", "r1", 106_102 - 3100)
    run("audit", *SOURCE)


def test_a_newer_request_is_refused_and_left_untouched(approving):
    edit("officers/release.request", b'"v":2', b'"v":3')
    refused(*approving, "--yes", status=2, saying="no request")


def test_the_controls_file_still_says_what_the_pit_has():
    run("controls", "diff", "officers/controls.toml", *SOURCE)


def test_a_controls_file_with_a_new_setting_is_refused():
    edit("officers/controls.toml", b"\nprogressive_open", b"\nnewer = 1\nprogressive_open")
    refused("controls", "show", "officers/controls.toml", status=2, saying="newer")


def test_the_locked_key_opens_and_signs(monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_KEY_PASSPHRASE", make_release.PASSPHRASE)
    Path("note").write_bytes(run(*SIGNING).raw)
    run("audit", *SOURCE, "--checkpoint", "note", "--trust", "officers/locked.pub")


def test_a_newer_lock_is_refused_before_a_passphrase_is_asked_for():
    lock = lines("officers/locked.key")[0].split(b"+", 4)[-1]
    edit("officers/locked.key", lock, b64encode(b"\2" + b64decode(lock)[1:]))
    refused_as_newer(*SIGNING)


def test_the_link_names_the_same_round_and_a_console_knows_it(serve, monkeypatch):
    """It was made for an hour, so a console can only say that it has expired."""
    monkeypatch.setenv("SECRET", make_release.LINK_SECRET)
    path = Path("operators/link.txt").read_text().strip()
    link = links.LinkSigner.of(["env:SECRET"], None).opened(path.removeprefix(links.PREFIX))
    assert (link.pit, link.round, link.operator, link.player) == ("main", "r0", "acme", "ann")
    assert (link.lang, link.zone) == ("zh", "Asia/Macau")
    answer = serve("console", *SOURCE, "--link-secret", "env:SECRET").get(path)
    assert answer.status == (410 if link.has_expired else 200)


def test_the_statement_agrees_with_a_true_book_and_with_no_other(book):
    run(*RECONCILING)
    edit("book.csv", b",-1000", b",-999")
    run(*RECONCILING, status=1)


def test_a_newer_statement_is_refused_and_left_untouched(book):
    edit(STATEMENT, b'"v":1', b'"v":2')
    refused_as_newer(*RECONCILING)
