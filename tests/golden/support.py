"""Reading golden files, and seeing that a command leaves them alone."""

from pathlib import Path

from tests.support.commands import run

RELEASE_2 = Path(__file__).with_name("release-2")


def lines(name):
    return Path(name).read_bytes().splitlines()


def wallet_of(ledger, *options):
    return run("export", "wallet", "--ledger", ledger, *options).raw.splitlines()


def contents(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(*command, status, saying):
    before = contents()
    ran = run(*command, status=status)
    assert saying in ran.err + ran.out
    assert contents() == before


def refused_as_newer(*command):
    refused(*command, status=3, saying="upgrade")


def edit(name, old, new):
    data = Path(name).read_bytes()
    assert old in data
    Path(name).write_bytes(data.replace(old, new, 1))
