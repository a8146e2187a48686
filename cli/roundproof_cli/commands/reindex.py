"""The reindex command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, show
from roundproof_ledger.store.checks.reindex import reindex as copy_and_reindex
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.reindexing import reindex_location
from roundproof_ledger.volumes.volumes import Volumes

commands = Typer()


@commands.command(epilog="Example: roundproof reindex --ledger night.ledger --out mended.ledger")
def reindex(
    ledger: options.LedgerFile,
    out: Annotated[Path, Option(metavar="FILE", help="The new ledger file, or location.")],
) -> None:
    """Copy an embedded ledger, or volumes, making damaged indexes again from the entries."""
    if is_location(ledger):
        _reindex_volumes(Volumes.at(ledger), Volumes.at(out))
        return
    with progress("entries copied") as advance:
        count = copy_and_reindex(ledger, out, advance)
    show(f"Entries copied: {count:,}. Use {out} from now on, and stop using {ledger}.")


def _reindex_volumes(old: Volumes, new: Volumes) -> None:
    with progress("entries copied") as advance:
        count, made = reindex_location(old, new, advance)
    show(f"Entries in {new.url}: {count:,}. Indexes made again: {made:,}.")
