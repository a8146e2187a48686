"""What a trim deleted, and why it went no further."""

from typing import Any

from roundproof_cli.render.terminal import columns
from roundproof_services.trim.main import Outcome


def trim_lines(outcome: Outcome, *, is_dry_run: bool) -> list[str]:
    heading = "Topic", "Partition", "Records", "Starts at", "What stays is"
    rows = [
        (cut.topic, cut.partition, f"{cut.records:,}", cut.offset, cut.kept_because or "nothing")
        for cut in outcome.cuts
    ]
    table = columns([heading, *sorted(rows)], right=(1, 2, 3)) if rows else []
    done = "that a trim would delete" if is_dry_run else "deleted"
    return [*table, f"Records {done}: {sum(cut.records for cut in outcome.cuts):,}."]


def trim_json(outcome: Outcome, *, is_dry_run: bool) -> dict[str, Any]:
    cuts = [
        {"topic": cut.topic, "partition": cut.partition, "records": cut.records}
        | {"from": cut.start, "to": cut.offset, "kept_because": cut.kept_because}
        for cut in outcome.cuts
    ]
    findings = [{"partition": at, "problem": str(each)} for at, each in outcome.findings.items()]
    return {"dry_run": is_dry_run, "cuts": cuts, "findings": findings}
