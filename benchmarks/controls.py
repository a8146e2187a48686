"""What controls cost the worker."""

from dataclasses import replace
from pathlib import Path

from benchmarks.cluster import Topics, peer
from benchmarks.data import MISHAPS, Data
from benchmarks.measuring import Contender, report, report_ratio, side_by_side
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.insecure_keys import ROOT, verifier

PITS = 8


def controls(data: Data) -> None:
    """The worker on pits with controls and every close signed, beside the same rounds without."""
    rounds = data.scaled(6000)
    plain = Plan(rounds=rounds, pits=PITS, tables=6, mishaps=MISHAPS)
    signed = replace(plain, controlled=PITS)
    plans = {
        "no controls": plain,
        "holds from USD 1,000": replace(signed, held_from=100_000),
        "holds from USD 400": replace(signed, held_from=40_000),
    }
    files = [_written(plan, data.folder / f"{name}.jsonl") for name, plan in plans.items()]
    runs = [_settle_side_by_side(data, files) for _ in range(data.times)]
    without = [run[0][0] for run in runs]
    for name, file, results in zip(plans, files, zip(*runs, strict=True), strict=True):
        seconds, checks = zip(*results, strict=True)
        events = b"".join(set(file.read_bytes().splitlines()))  # A retry needs no second check.
        report(f"{name}: rounds per CPU-second", [rounds / each for each in seconds], ",.0f")
        if signatures := events.count(b'"sig"'):
            report(f"{name}: holds resolved", [events.count(b'"hold_resolved","pit"')], ",")
            report(f"{name}: checks per signature", [each / signatures for each in checks], ".4f")
            report_ratio(f"{name}: speed to that with no controls", without, seconds)


def _written(plan: Plan, path: Path) -> Path:
    with path.open("wb") as file:
        file.writelines(event + b"\n" for event in simulate(plan))
    return path


def _settle_side_by_side(data: Data, files: list[Path]) -> list[tuple[float, int]]:
    """For each, its worker's CPU time and signature checks. Only the first has no controls."""
    contenders, tallies = [], []
    for file in files:
        topics, root = Topics(data, file), ["--root", verifier(ROOT)] if contenders else []
        tallies.append(topics.folder / "checks")
        command = topics.worker(command=[*peer("counting_worker"), str(tallies[-1])])
        contenders.append(Contender(command + root, lambda _log, of=topics: of.is_done()))
    seconds = side_by_side(contenders)
    return [(used, int(tally.read_text())) for used, tally in zip(seconds, tallies, strict=True)]
