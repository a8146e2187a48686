"""Commands that check the record: replay and audit."""

from typing import Annotated

from typer import Argument, Option, Typer

from roundproof_cli.options import (
    PREFIX,
    AsJson,
    FromKafka,
    FromLedger,
    OnlyPit,
    Prefix,
    source_of,
)
from roundproof_cli.terminal import columns, progress, show, show_json

commands = Typer()

RoundId = Annotated[str, Argument(metavar="ROUND", help="The round's id.")]
WhichPit = Annotated[
    str | None, Option("--pit", metavar="PIT", help="Needed where two pits have this round id.")
]


@commands.command(epilog="Example: roundproof replay r42 --ledger night.ledger")
def replay(
    round_id: RoundId,
    ledger: FromLedger = None,
    kafka: FromKafka = None,
    prefix: Prefix = PREFIX,
    pit: WhichPit = None,
    as_json: AsJson = False,
) -> None:
    """Decide one round again from its events, compare it with the record, and tell its story."""
    from roundproof_cli import stories
    from roundproof_replay import replaying

    with progress("entries read") as advance:
        result = replaying.replay_round(source_of(ledger, kafka, prefix, advance), round_id, pit)
    if as_json:
        show_json(replaying.as_json(result))
    else:
        show(*stories.of_replay(result))
    stories.conclude(result.findings)


@commands.command(epilog="Example: roundproof audit --kafka localhost:9092 --json")
def audit(
    ledger: FromLedger = None,
    kafka: FromKafka = None,
    prefix: Prefix = PREFIX,
    pit: OnlyPit = None,
    as_json: AsJson = False,
) -> None:
    """Decide every event again, from each pit's first entry, and compare with the record."""
    from roundproof_cli import stories
    from roundproof_replay import auditing
    from roundproof_replay.findings import verdict_of
    from roundproof_replay.wording import Words

    with progress("entries read") as reading, progress("entries audited") as advance:
        report = auditing.audit(source_of(ledger, kafka, prefix, reading), pit, advance)
    scope = auditing.scope_of(report, Words())
    if as_json:
        show_json(report.as_json(scope))
    else:
        rows = [
            [each.pit, f"{each.events:,}", f"{each.entries:,}", verdict_of(each.findings)]
            for each in report.pits
        ]
        table = [*columns([["pit", "events", "entries", "verdict"], *rows], right=(1, 2)), ""]
        show(*table * bool(rows), *stories.of_verdict(report.findings, scope))
    stories.conclude(report.findings)
