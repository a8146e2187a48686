"""The worker command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_client.connection.cluster import Cluster
from roundproof_schemas.errors import BadInput
from roundproof_services.logs import logged

commands = Typer()


def _seconds(name: str, meaning: str) -> object:
    return Option(min=1, max=900, metavar="SECONDS", envvar=f"ROUNDPROOF_{name}", help=meaning)


@commands.command(epilog="Example: roundproof worker --kafka localhost:9092 --dir worker-1")
def worker(
    kafka: options.Kafka,
    folder: Annotated[
        Path,
        Option("--dir", metavar="DIR", envvar="ROUNDPROOF_DIR", help="Its copy of the ledger."),
    ],
    prefix: options.Prefix = options.PREFIX,
    http: options.Http = options.HTTP,
    session_timeout: Annotated[
        float, _seconds("SESSION_TIMEOUT", "Silence after which others take its partitions.")
    ] = 8,
    transaction_timeout: Annotated[
        float, _seconds("TRANSACTION_TIMEOUT", "The largest close must commit within this.")
    ] = 30,
    check_every: Annotated[
        float, _seconds("CHECK_EVERY", "Between checks of the topics' settings.")
    ] = 10,
    stuck_after: Annotated[
        float, _seconds("STUCK_AFTER", "Time without progress after which /live fails.")
    ] = 60,
    clock_alarm: Annotated[
        bool,
        Option(
            envvar="ROUNDPROOF_CLOCK_ALARM",
            help="Raise an alarm where an event's `at` is over five minutes from its arrival. "
            "Turn it off to import old events.",
        ),
    ] = True,
    root: options.Roots = None,
    hold_alarm_after: Annotated[
        float,
        Option(
            min=1,
            metavar="SECONDS",
            envvar="ROUNDPROOF_HOLD_ALARM_AFTER",
            help="Raise an alarm for a hold that has waited this long.",
        ),
    ] = 3600,
    volumes: options.Volumes = None,
    trust: Annotated[
        list[str] | None,
        Option(
            metavar="KEY",
            envvar="ROUNDPROOF_TRUST",
            help="The verifier key, or its file, of an archiver that seals --volumes; may repeat.",
        ),
    ] = None,
    json_logs: options.JsonLogs = False,
    verbose: options.Verbose = False,
) -> None:
    """Run a settlement worker until SIGTERM or Ctrl-C. Workers share the partitions.

    With --volumes and --trust, it lets go of entries that are in volumes, and starts from them.
    """
    if (volumes is None) != (not trust):
        raise BadInput(
            "Give both --volumes (or ROUNDPROOF_VOLUMES) and --trust, or neither: a worker takes "
            "only volumes that a trusted key has signed."
        )
    with logged(as_json=json_logs, verbose=verbose):
        # Imported here, so that a stop while Faust loads is a clean one.
        from roundproof_ledger.proofs.keys import all_verifiers
        from roundproof_ledger.volumes.trusted import TrustedVolumes
        from roundproof_ledger.volumes.volumes import Volumes
        from roundproof_services.worker.app import Timing
        from roundproof_services.worker.main import run_worker
        from roundproof_services.worker.policy import Policy

        timing = Timing(session_timeout, transaction_timeout, check_every, stuck_after)
        keys = all_verifiers(trust)
        trusted = None if volumes is None else TrustedVolumes(Volumes.at(volumes), keys)
        policy = Policy(clock_alarm, options.roots_in(root), hold_alarm_after, trusted)
        run_worker(Cluster.at(kafka, prefix), folder, http, timing, policy)
