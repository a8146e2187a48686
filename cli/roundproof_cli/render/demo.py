"""What `demo` prints."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from shutil import which

from roundproof_cli.render.jackpots import jackpot_table
from roundproof_cli.render.stories import of_replay
from roundproof_cli.render.terminal import columns
from roundproof_sandbox.demo.evening import SHOWCASE
from roundproof_sandbox.demo.salon import JACKPOT_ROUND, SALON
from roundproof_sandbox.demo.staging import Demo, Salon
from roundproof_sandbox.simulator.insecure_keys import OFFICERS, ROOT_FILE, key_file
from roundproof_schemas.display import money
from roundproof_schemas.events import PlayerAdjusted
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.keys import name_of
from roundproof_schemas.signed.signatures import Signed
from roundproof_schemas.wallet import Instruction


def demo_lines(demo: Demo, folder: Path) -> Iterator[str]:
    how = "through Apache Kafka and a Faust worker" if demo.on_kafka else "into an embedded ledger"
    yield from (f"Settled {demo.events:,} events {how}.", "", *_payments(demo.instructions), "")
    yield from ("The jackpots:", *(f"  {line}" for line in jackpot_table(demo.meters)), "")
    yield from (*of_replay(demo.replay), "")
    evidence = folder / "evidence.json"
    yield f"Signed evidence for acme/p-ann alone is in {evidence}: {demo.proof.verdict}."
    yield f"Open {folder / 'evidence.html'} to see it as a page."
    yield from ("", *_salon(demo.salon), *_next_commands(demo.salon, folder))
    if demo.why_no_kafka:
        yield from ("", f"This demo ran without Kafka. {demo.why_no_kafka}")


def _payments(instructions: list[Instruction]) -> Iterator[str]:
    rows = [
        [
            each.kind,
            f"{each.operator}/{each.player}",
            _money(each.amount, each.currency),
            each.reason or ", ".join(line.prize for line in each.lines if line.prize),
        ]
        for each in instructions
        if each.round == SHOWCASE
    ]
    yield f"Wallets got {len(instructions):,} instructions. These are from the round {SHOWCASE}:"
    yield from columns([["kind", "player", "amount", "prize or reason"], *rows], [2], indent=2)


def _salon(salon: Salon) -> Iterator[str]:
    rows = [["event", "signed by", "verdict", "player", "paid", "withheld"]]
    for each in salon.jackpot_round:
        event, entry = each.event, each.entry
        keys = event.signatures if isinstance(event, Signed) else ()
        signers = ", ".join(name_of(signature.key) for signature in keys) or "nobody"
        start = [event.type, signers, entry.code or entry.verdict]
        if entry.code and isinstance(event, PlayerAdjusted):
            start[0] += f" of {_money(event.amount, event.currency)}"
            rows.append([*start, f"{event.operator}/{event.player}", "", ""])
        for paid in each.decision.instructions:
            amounts = (_money(part, paid.currency) for part in (paid.amount, paid.withheld or 0))
            rows.append([*start, f"{paid.operator}/{paid.player}", *amounts])
    yield f"Pit {SALON} is under controls. In its round {JACKPOT_ROUND}, a royal flush is held,"
    yield "someone types two officers' names on an adjustment, and the officers sign the release:"
    yield from columns(rows, [4, 5], indent=2)
    for held in salon.waiting:
        amount, player = _money(held.withheld or 0, held.currency), f"{held.operator}/{held.player}"
        yield f"A win of {amount} by {player} in the round {held.round} still waits for review."
    yield "Anyone can derive this pit's keys. Never trust them with real money."


def _money(amount: int, currency: str) -> str:
    return money(amount, currency, Rules.default().currencies[currency].decimals)


def _next_commands(salon: Salon, folder: Path) -> Iterator[str]:
    program = "roundproof"
    if not which(program) and Path(sys.argv[0]).name == program:
        program = shlex.quote(sys.argv[0])

    def file(name: str) -> str:
        return shlex.quote(str(folder / name))

    ledger, key, request = file("demo.ledger"), file("demo.pub"), file("release.request")
    # The demo's own ledger may be a copy of a topic, or be in use by live play.
    practice = f"--ledger {file('practice.ledger')}"
    first, second = (f"--key {file(key_file(name))} {practice} --yes" for name in OFFICERS[:2])
    holds = " ".join(str(each.hold) for each in salon.waiting)
    asks = f"--reason video-agrees --approved-by {OFFICERS[1]} --out {request}"
    tries = {
        "Try next:": [
            f"find --player p-cy --ledger {ledger}",
            f"replay {SHOWCASE} --ledger {ledger}",
            f"audit --ledger {ledger} --trust {key}",
            f"verify {file('evidence.json')} --trust {key}",
            f"export wallet --ledger {ledger}",
            f"console --ledger {ledger} --trust {key}",
        ],
        "Look at the pit under controls:": [
            f"replay {JACKPOT_ROUND} --ledger {ledger}",
            f"holds list --all --ledger {ledger}",
            f"controls show --pit {SALON} --ledger {ledger}",
            f"audit --pit {SALON} --ledger {ledger} --root {file(ROOT_FILE)}",
        ],
        "Release the win that waits, as two officers, in a ledger of your own:": [
            f"settle {file('events.jsonl')} {practice}",
            f"holds release {holds} {asks} {first}",
            f"approve {request} {second}",
        ],
    }
    for heading, commands in tries.items():
        yield from ("", heading, *(f"  {program} {command}" for command in commands))
