"""A bug in the engine that pays would pass its own audit. The second verifier must not share it."""

import json

import pytest

from roundproof_engine import payouts
from tests.support.cases import settled, simulated
from tests.support.commands import run
from tests.support.verifier import run_verifier


def a_push_loses(monkeypatch):
    monkeypatch.setitem(payouts._STAKES_RETURNED, "push", 0)


def a_bonus_keeps_its_stake(monkeypatch):
    right = payouts._bonus

    def wrong(*arguments):
        line = right(*arguments)
        line.returned -= line.stake * (line.outcome == "win")
        return line

    monkeypatch.setattr(payouts, "_bonus", wrong)


@pytest.mark.parametrize("plant", [a_push_loses, a_bonus_keeps_its_stake])
def test_it_finds_a_payout_bug_that_the_audit_passes(tmp_path, monkeypatch, plant):
    events = simulated(20, pits=1)
    right = run("export", "wallet", "--ledger", settled(tmp_path, events, "right")).lines
    plant(monkeypatch)
    ledger = settled(tmp_path, events)
    paid = run("export", "wallet", "--ledger", ledger).lines
    short = next(
        each for each, due in zip(paid, right, strict=True) if each["amount"] < due["amount"]
    )
    export, key, evidence = (tmp_path / name for name in ("entries.jsonl", "key", "evidence.json"))
    export.write_bytes(run("export", "entries", "--ledger", ledger).raw)
    trust = "--trust", run("keygen", "--name", "audit.example", "--out", key).out.strip()
    run("checkpoint", "--ledger", ledger, "--pit", short["pit"], "--key", key, "--store")
    run("evidence", short["round"], "--ledger", ledger, "--out", evidence)

    assert run("audit", "--ledger", export, "--json").json["verdict"] == "verified"
    assert run("verify", evidence, *trust, "--json").json["verdict"] == "verified"
    entries = map(json.loads, export.read_bytes().splitlines())
    seq = next(each["seq"] for each in entries if each.get("instruction") == short)
    for arguments in (("audit", export), ("evidence", evidence, *trust)):
        report = run_verifier(*arguments, "--json", status=1).json
        assert (report["verdict"], report["findings"][0]["seq"]) == ("mismatch", seq)
