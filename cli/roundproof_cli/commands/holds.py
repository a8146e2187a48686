"""List, release and forfeit the payouts that wait for review."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from roundproof_analysis.controls.holds import HoldView, holds_in
from roundproof_cli import options
from roundproof_cli.approval import approval, carry_out, routed
from roundproof_cli.live_sources import place_and_copy
from roundproof_cli.render.controls import hold_fields, hold_lines
from roundproof_cli.render.terminal import progress, show, show_json
from roundproof_client.sources import source_at
from roundproof_ledger.sources import reading
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_replay.findings import EXIT_STATUS, CheckVerdict
from roundproof_replay.rounds.replay import replay_in
from roundproof_replay.trust import Trust
from roundproof_schemas.errors import BadInput
from roundproof_services.amendments.holds import Action, trying_on_holds

commands = Typer(
    name="holds",
    help=__doc__,
    epilog="Example: roundproof holds list --ledger archive.ledger",
    no_args_is_help=True,
)

HoldIds = Annotated[list[str], Argument(metavar="HOLD...", help="As `holds list` gives them.")]


@commands.command("list", epilog="Example: roundproof holds list --ledger archive.ledger")
def list_holds(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    pit: options.OnlyPit = None,
    ended_too: Annotated[bool, Option("--all", help="Those that no longer wait, too.")] = False,
    trust: options.TrustedKeys = None,
    as_json: options.AsJson = False,
) -> None:
    """List the holds that wait, oldest first, and replay each one's round.

    With --kafka, --ledger or --volumes names a copy, and only the topic's tail is read.
    """
    trusted = Trust.of(trust or [])
    place, copy = place_and_copy(ledger, kafka, volumes, trust)
    with (
        progress("entries read") as advance,
        reading(source_at(place, prefix, advance, copy), pit) as store,
    ):
        if pit and not store.head(pit):
            raise BadInput(f"There is no pit {pit} in this ledger.")

        @cache
        def verdict_of(reader: PitReader, round_id: str) -> CheckVerdict:
            # No checkpoint can cover a round that only the topic's tail has.
            below = store.below
            head = below.head(reader.pit) if below else None
            is_in_tail = below and not (head and below.last_of(head, round_id))
            return replay_in(store, reader.head, round_id, None if is_in_tail else trusted).verdict

        listed: list[tuple[HoldView, CheckVerdict]] = [
            (hold, verdict_of(reader, hold.latest.round))
            for reader in (PitReader(store, each) for each in ([pit] if pit else store.pits()))
            for hold in holds_in(reader, ended_too=ended_too)
        ]
    listed.sort(key=lambda each: each[0].began_at)
    if as_json:
        for each in listed:
            show_json(hold_fields(*each))
    else:
        show(*(hold_lines(listed) if listed else ["No hold is waiting."]))
    raise Exit(min({EXIT_STATUS[verdict] for _, verdict in listed} - {0}, default=0))


def _resolving(action: Action) -> Callable[..., None]:
    def resolve(
        ids: HoldIds,
        reason: options.Reason,
        requested_by: options.RequestedBy = None,
        approved_by: options.ApprovedBy = None,
        key: options.SigningKeys = None,
        out: options.RequestOut = None,
        case: options.OwnCase = None,
        ledger: options.ToLedger = None,
        kafka: options.ToKafka = None,
        prefix: options.Prefix = options.PREFIX,
        volumes: options.OlderVolumes = None,
        trust: options.VolumeKeys = None,
        pit: options.OnlyPit = None,
        yes: options.Yes = False,
    ) -> None:
        with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
            approved = approval(route, reason, requested_by, approved_by)
            with trying_on_holds(route, pit, ids, action, approved, case) as trying:
                amendments, tried, ended = trying
                for hold in ended:
                    row = hold.row
                    show(f"Hold {row.id} was already {row.status}, as entry {row.resolved}.")
                carry_out(amendments, tried, yes, out)

    return resolve


def _add(action: Action, about: str) -> None:
    example = (
        f"Example: roundproof holds {action} HOLD --reason 'Seen on video' --key kim.key "
        f"--approved-by lee --out {action}.request --kafka localhost:9092"
    )
    commands.command(action, help=about, epilog=example)(_resolving(action))


_add("release", "Pay what holds withhold.")
_add("forfeit", "Never pay what holds withhold. This is final.")
