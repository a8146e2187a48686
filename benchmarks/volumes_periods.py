"""What one day's reports cost, as the history before that day grows."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

from benchmarks.data import MISHAPS, Data
from benchmarks.measuring import ROUNDPROOF, cost_of, in_turns, report, report_ratio
from roundproof_ledger.codec import encode
from roundproof_sandbox.simulator.casino import Plan, simulate

EVENTS_A_DAY = 50_000
DAYS = 2, 20
OPERATOR = "acme"
END = datetime(2026, 3, 2, tzinfo=UTC)
LAST_DAY = "--from", "2026-03-01", "--to", "2026-03-01"


class History:
    """It ends with the same date, however long it is."""

    def __init__(self, data: Data, days: int, key: Path) -> None:
        folder = data.folder / f"{days}-days"
        folder.mkdir()
        self.places = {"a file": folder / "days.ledger", "volumes": folder / "volumes"}
        ledger, per_day = self.places["a file"], data.scaled(EVENTS_A_DAY)
        events = _events(folder / "events.jsonl", days, per_day)
        cost_of(*ROUNDPROOF, "settle", events, "--ledger", ledger)
        sealing = "--key", key, "--volumes", self.places["volumes"], "--volume-entries", per_day
        cost_of(*ROUNDPROOF, "archive", "--ledger", ledger, *sealing)
        self.book = _book(folder / "book.csv", ledger)

    def cpu(self, command: str, place: str) -> float:
        words = ["report", command]
        if command == "reconcile":
            words = ["reconcile", str(self.book), "--operator", OPERATOR, "--minor-units"]
        return cost_of(*ROUNDPROOF, *words, *LAST_DAY, "--ledger", self.places[place]).cpu


def one_day(data: Data) -> None:
    """A day's reports and `reconcile`, at ten times the history."""
    key = data.folder / "days.key"
    cost_of(*ROUNDPROOF, "keygen", "--name", "days.example", "--out", key)
    histories = [History(data, days, key) for days in DAYS]
    for place in histories[0].places:
        for command in "performance", "jackpot", "open-rounds", "reconcile":
            turns = (partial(each.cpu, command, place) for each in histories)
            short, long = in_turns(data.times, *turns)
            report(f"{command} from {place}: CPU-seconds, after {DAYS[-1]} days", long)
            report_ratio("at ten times the history", long, short)


def _events(path: Path, days: int, per_day: int) -> Path:
    played = simulate(Plan(rounds=None, pits=1, tables=6, mishaps=MISHAPS))
    with path.open("wb") as file:
        for number, event in enumerate(map(json.loads, islice(played, days * per_day))):
            event["at"] = (END + timedelta(days=number / per_day - days)).isoformat()
            if "operator" in event:
                event |= {"operator": OPERATOR, "player": f"{event['operator']}-{event['player']}"}
            if "debit" in event:  # Scattered ids are the costly case for a search.
                event["debit"] = str(uuid5(NAMESPACE_OID, event["debit"]))
            file.write(encode(event) + b"\n")
    return path


def _book(path: Path, ledger: Path) -> Path:
    command = *ROUNDPROOF, "export", "statement", "--operator", OPERATOR, *LAST_DAY
    statement = subprocess.run([*command, "--ledger", ledger], capture_output=True, check=True)
    with path.open("w") as file:
        file.write("ID,Player,Currency,Amount\n")
        for line in map(json.loads, statement.stdout.splitlines()):
            if paid := line.get("instruction"):
                file.write(f"{paid['id']},{paid['player']},{paid['currency']},{paid['amount']}\n")
            elif line["type"] == "stake":
                file.write(
                    f"{line['debit']},{line['player']},{line['currency']},-{line['amount']}\n"
                )
    return path
