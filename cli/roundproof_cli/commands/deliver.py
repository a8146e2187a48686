"""The deliver and redeliver commands."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from roundproof_cli import options
from roundproof_cli.render.deliveries import order_stored, resent_lines
from roundproof_cli.render.terminal import show
from roundproof_client.connection.cluster import Cluster
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.delivery import orders, requests
from roundproof_services.logs import logged

commands = Typer()


@commands.command(epilog="Example: roundproof deliver --kafka localhost:9092 --config wallets.toml")
def deliver(
    kafka: options.Kafka,
    config: Annotated[
        Path, Option(metavar="FILE", envvar="ROUNDPROOF_CONFIG", help="Each operator's address.")
    ],
    prefix: options.Prefix = options.PREFIX,
    http: options.Http = options.HTTP,
    json_logs: options.JsonLogs = False,
    verbose: options.Verbose = False,
    after_archive: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            envvar="ROUNDPROOF_AFTER_ARCHIVE",
            help="Send an instruction only once this archive holds it.",
        ),
    ] = None,
) -> None:
    """Post each operator's instructions to its own address, signed, in order, until stopped."""
    with logged(as_json=json_logs, verbose=verbose):
        # Imported here, so that a stop while it loads is a clean one.
        from roundproof_services.delivery.main import run_delivery

        run_delivery(Cluster.at(kafka, prefix), config, http, after_archive)


@commands.command(
    epilog="Example: roundproof redeliver --kafka localhost:9092 --operator acme --pit main "
    "--from-seq 120"
)
def redeliver(
    kafka: options.Kafka,
    operator: Annotated[str, Option(metavar="O")],
    pit: Annotated[str | None, Option("--pit", metavar="PIT", help="With --from-seq.")] = None,
    from_seq: Annotated[int | None, Option(min=1, help="Send again from here.")] = None,
    prefix: options.Prefix = options.PREFIX,
    pass_over: Annotated[
        bool, Option("--pass-over", help="Do not send the record that parked it: it is false.")
    ] = False,
    accept_gap: Annotated[
        bool, Option("--accept-gap", help="Send the record that parked it, despite the gap.")
    ] = False,
    id: Annotated[
        str | None,
        Option(
            "--id",
            metavar="ID",
            help="Send this set-aside instruction again. With --pass-over: which refused record.",
        ),
    ] = None,
    player: Annotated[
        str | None, Option(metavar="P", help="Send this player's set-aside instructions again.")
    ] = None,
    all_players: Annotated[
        bool, Option("--all-players", help="Send all that is set aside again.")
    ] = False,
) -> None:
    """Resume an operator's parked deliveries, or send instructions again."""
    if bool(pit) != bool(from_seq):
        raise BadInput("A `seq` is counted per pit, so give both --pit and --from-seq.")
    if bool(pit) + pass_over + accept_gap > 1:
        raise BadInput("Give only one of --from-seq, --pass-over and --accept-gap.")
    resends = (player is not None) + all_players + (id is not None and not pass_over)
    if resends and resends + bool(pit) + pass_over + accept_gap > 1:
        raise BadInput("--player, --all-players and --id each go alone, or --id with --pass-over.")
    cluster = Cluster.at(kafka, prefix)
    if resends:
        return _resend(cluster, operator, player, id)
    if pass_over:
        is_done = orders.pass_over(cluster, operator, id)
    elif accept_gap:
        is_done = requests.accept_gap(cluster, operator)
    else:
        is_done = requests.redeliver(
            cluster, operator, (pit, from_seq) if pit and from_seq else None
        )
    return show(f"Delivery to {operator} is going on." if is_done else order_stored(operator))


def _resend(cluster: Cluster, operator: str, player: str | None, id: str | None) -> None:
    resent = orders.resend(cluster, operator, player, id)
    show(*resent_lines(resent) if resent else [order_stored(operator)])
    if resent and resent.is_finished and resent.left:
        raise Exit(Unfinished.exit_status)
