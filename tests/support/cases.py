"""The acceptance cases, and ledgers to test on."""

import json
from decimal import Decimal

from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Mishaps
from tests.support.commands import run
from tests.support.real_parts import ROOT

CASES = sorted(path.name.partition(".")[0] for path in ROOT.glob("tests/acceptance/*.events.jsonl"))
CONTROLS_CASES = sorted(
    f"controls/{path.name.partition('.')[0]}"
    for path in ROOT.glob("tests/acceptance/controls/*.events.jsonl")
)


def events_of(case):
    return ROOT / "tests" / "acceptance" / f"{case}.events.jsonl"


def check_case(case, *source, rename=lambda pit: pit):
    expected = json.loads((ROOT / "tests" / "acceptance" / f"{case}.expected.json").read_text())
    sent = [json.loads(line) for line in events_of(case).read_text().splitlines()]
    for pit in {event["pit"] for event in sent}:
        entries = run("export", "entries", *source, "--pit", rename(pit)).lines
        assert [entry["seq"] for entry in entries] == list(range(1, len(entries) + 1))
        verdicts = [
            entry["code"] if entry["verdict"] == "refused" else entry["verdict"]
            for entry in entries
            if entry["kind"] == "event"
        ]
        pairs = zip(sent, expected["verdicts"], strict=True)
        assert verdicts == [verdict for event, verdict in pairs if event["pit"] == pit]
        wallet = run("export", "wallet", *source, "--pit", rename(pit)).lines
        unstated = ("v",) if case in CONTROLS_CASES else ("v", "id")
        assert [{k: v for k, v in each.items() if k not in unstated} for each in wallet] == [
            each | {"pit": rename(pit)} for each in expected["wallet"] if each["pit"] == pit
        ]
    meters = {meter["pit"]: meter for meter in run("jackpot", *source, "--json").lines}
    for pit, figures in expected["jackpots"].items():
        for name, figure in figures.items():
            assert Decimal(meters[rename(pit)][name]) == Decimal(figure)


def simulated(rounds=30, seed=1, **plan):
    return list(simulate(Plan(seed, rounds, mishaps=Mishaps(0.02, 0.05, 0.1), **plan)))


def as_bytes(events):
    """Of events that are bytes already, or a `Game`'s."""
    return [each if isinstance(each, bytes) else json.dumps(each).encode() for each in events]


def write_events(path, events):
    path.write_bytes(b"\n".join(events) + b"\n")
    return path


def settled(folder, events, name="night"):
    ledger = folder / f"{name}.ledger"
    run("settle", write_events(folder / f"{name}.jsonl", as_bytes(events)), "--ledger", ledger)
    return ledger
