"""The settle command."""

from typer import Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, show, warn
from roundproof_ledger.embedded import settle_file

commands = Typer()


@commands.command(epilog="Example: roundproof settle events.jsonl --ledger night.ledger")
def settle(events: options.Events, ledger: options.LedgerFile, as_is: options.AsIs = False) -> None:
    """Settle a file of events into a ledger file, new or existing.

    Running it again is safe: an event that the ledger has seen is a duplicate, and pays nothing.
    """
    with progress("events settled") as advance:
        settled = settle_file(events, ledger, advance, as_is, warn)
    codes = ", ".join(f"{count:,} {code}" for code, count in settled.refused.most_common())
    show(
        f"Events: {settled.events:,}. Accepted: {settled.accepted:,}. "
        f"Duplicates: {settled.duplicates:,}. "
        f"Refused: {settled.refused.total():,}{f' ({codes})' if codes else ''}. "
        f"Wallet instructions: {settled.instructions:,}."
    )
