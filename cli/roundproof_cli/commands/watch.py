"""The watch command."""

from typing import Annotated, Literal

from typer import Exit, Option, Typer

from roundproof_analysis.anomalies.history import anomalies_in
from roundproof_cli import options
from roundproof_cli.render.anomalies import show_anomalies
from roundproof_cli.render.terminal import progress, warn
from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput
from roundproof_services.logs import logged
from roundproof_services.monitoring import Heartbeat, monitored

commands = Typer()


@commands.command(epilog="Example: roundproof watch --ledger archive.ledger --follow")
def watch(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    follow: Annotated[bool, Option("--follow", help="Keep watching until stopped.")] = False,
    pit: options.OnlyPit = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.Zone = None,
    as_json: options.AsJson = False,
    lang: Annotated[Literal["en", "zh"], Option(help="The anomalies' language.")] = "en",
    prefix: options.Prefix = options.PREFIX,
    http: options.Http = options.HTTP,
    json_logs: options.JsonLogs = False,
    verbose: options.Verbose = False,
) -> None:
    """Look for missing cards, unshuffled decks, reused debits and other trouble in play.

    `void --rounds` takes the output. Without --follow, exits with 1 if there is any anomaly.
    With --from or --to it judges only the events that are dated in that period, or arrived in it.
    """
    place, say = options.one_of(ledger, kafka), Words(lang)
    period = Period.of(since, until, zone) if since or until else Period()
    if follow and until:
        raise BadInput("--follow has no end: leave out --to.")
    if follow:
        # Imported here, so that one look at a file loads no Kafka client.
        from roundproof_services.watcher import main as watcher

        heartbeat = Heartbeat()
        with logged(as_json=json_logs, verbose=verbose), monitored(http, heartbeat.health):
            for anomalies in watcher.follow(place, prefix, pit, period, heartbeat):
                show_anomalies(anomalies, say, as_json=as_json)
        return
    with progress("entries read") as advance:
        source = options.source_of(ledger, kafka, prefix, advance)
        anomalies = anomalies_in(source, pit, period, advance)
    if anomalies:
        show_anomalies(anomalies, say, as_json=as_json)
        raise Exit(1)
    if not as_json:
        warn(say("anomaly_list.none"))  # Standard output stays a list of rounds.
