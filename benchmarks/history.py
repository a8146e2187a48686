"""What ten times the history costs, on a ledger file."""

from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, cost_of, report, report_ratio


def settle_and_audit(data: Data) -> None:
    """Speed and peak memory of `settle` and `audit`, at a million events and at a tenth."""
    counts = data.scaled(1_000_000), data.scaled(100_000)
    ledgers = [data.ledger(count) for count in counts]
    audits = [cost_of(*ROUNDPROOF, "audit", "--ledger", ledger) for ledger in ledgers]
    for name, (large, small) in (
        ("settle", [data.settle_costs[ledger] for ledger in ledgers]),
        ("audit", audits),
    ):
        report(f"{name}: events per CPU-second", [counts[0] / large.cpu], ",.0f")
        report(f"{name}: peak MB at {counts[0]:,} events", [large.megabytes], ".0f")
        report_ratio(f"{name}: peak memory, to a tenth", [large.megabytes], [small.megabytes])
