"""What it costs to reconcile a large book."""

import json
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, Contender, cost_of, report, report_ratio, side_by_side
from benchmarks.releases import command_at
from roundproof_ledger.codec import encode
from roundproof_ledger.sources import FileSource
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_schemas.display import major_units
from roundproof_schemas.rules import Rules

PLAYERS = 200
ROWS_PER_PLAYER = 5.1
"""About this many: the stakes of one round, and its credit."""


def reconcile(data: Data) -> None:
    """`reconcile` on a book of a million rows that agrees, beside release 1's."""
    ledger, book = data.folder / "reconciled.ledger", data.folder / "book.csv"
    cost_of(*ROUNDPROOF, "settle", _events(data), "--ledger", ledger)
    rows = _write_book(ledger, book)
    arguments = "reconcile", book, "--ledger", ledger, "--operator", "acme"
    cost = cost_of(*ROUNDPROOF, *arguments)
    report(f"reconcile: CPU-seconds for {rows:,} rows", [cost.cpu], ".1f")
    report("reconcile: peak MB", [cost.megabytes], ".0f")
    both = [Contender([*each, *arguments]) for each in (ROUNDPROOF, command_at(data))]
    runs = [side_by_side(both) for _ in range(data.times)]
    report_ratio("CPU time to release 1's", *zip(*runs, strict=True))


def _events(data: Data) -> Path:
    """Whole rounds, with every player moved to one operator."""
    rounds = int(data.scaled(1_000_000) / PLAYERS / ROWS_PER_PLAYER) + 1
    path = data.folder / "reconciled.jsonl"
    with path.open("wb") as file:
        for event in map(json.loads, simulate(Plan(rounds=rounds, players=PLAYERS))):
            if "operator" in event:
                event |= {"operator": "acme", "player": f"{event['operator']}-{event['player']}"}
            file.write(encode(event) + b"\n")
    return path


def _write_book(ledger: Path, book: Path) -> int:
    currencies, rows = Rules.default().currencies, 0
    with book.open("w") as file:
        file.write("ID,Player,Currency,Amount\n")
        for paid in map(json.loads, FileSource(ledger).instructions()):
            lines = paid["lines"] if paid["revision"] <= 1 else []
            stakes = [(line["debit"], -line["stake"]) for line in lines]
            for id, minor in (*stakes, (paid["id"], paid["amount"])):
                amount = major_units(minor, currencies[paid["currency"]].decimals)
                file.write(f"{id},{paid['player']},{paid['currency']},{amount}\n")
                rows += 1
    return rows
