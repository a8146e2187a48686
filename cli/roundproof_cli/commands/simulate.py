"""The simulate command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, warn
from roundproof_sandbox.simulator.casino import Plan
from roundproof_sandbox.simulator.insecure_keys import ROOT, verifier, write_keys
from roundproof_sandbox.simulator.sending import send_play
from roundproof_sandbox.simulator.table import Mishaps
from roundproof_schemas.errors import BadInput

commands = Typer()


def _chance(of: str) -> object:
    return Option(min=0, max=1, metavar="CHANCE", help=of)


@commands.command(epilog="Example: roundproof simulate --rounds 1000 --out events.jsonl")
def simulate(
    rounds: Annotated[int, Option(min=0, help="In all; 0 plays until stopped.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same events.")] = 1,
    pits: Annotated[int, Option(min=1, max=1000)] = 2,
    tables: Annotated[int, Option(min=1, max=1000, help="In each pit.")] = 3,
    players: Annotated[int | None, Option(min=1, help="In each round; else a few.")] = None,
    retries: Annotated[float, _chance("That an event is published twice.")] = 0,
    late_bets: Annotated[float, _chance("That a player makes a bet too late.")] = 0,
    mis_scans: Annotated[float, _chance("That a round has a card read wrongly.")] = 0,
    voids: Annotated[float, _chance("That a round is voided after its close.")] = 0,
    adjustments: Annotated[float, _chance("That a round has a complaint upheld.")] = 0,
    controls: Annotated[
        bool,
        Option(
            "--controls",
            help="Give the pits controls, sign the play, and hold large wins. The keys are "
            "insecure: anyone can derive them.",
        ),
    ] = False,
    keys: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the insecure keys of the officers and the root here."),
    ] = None,
    rate: Annotated[float | None, Option(min=0.1, help="Events a second.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Else standard output.")] = None,
    kafka: Annotated[str | None, Option(metavar="HOST:PORT", help="Publish them here.")] = None,
    prefix: options.Prefix = options.PREFIX,
) -> None:
    """Make believable play, for trials and load tests.

    It publishes only where --kafka says so, never to ROUNDPROOF_KAFKA: these bets are not real.
    """
    if out and kafka:
        raise BadInput("Give --out or --kafka, not both.")
    if keys and not controls:
        raise BadInput("--keys needs --controls, since nothing else is signed.")
    mishaps = Mishaps(retries, late_bets, mis_scans, voids, adjustments)
    controlled = pits if controls else 0
    plan = Plan(seed, rounds or None, pits, tables, players, mishaps, controlled=controlled)
    if keys:
        write_keys(keys)
    if controls:
        warn("Anyone can derive the keys that sign this play. Never trust them with real money.")
        warn(f"A worker takes these pits only with: --root {verifier(ROOT)}")
    place = kafka or (None if str(out) == "-" else out)
    with progress("events made") as advance:
        count = send_play(plan, rate, place, prefix, advance)
    if place:
        warn(f"Events made: {count:,}.")
