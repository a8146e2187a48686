"""The publish command."""

from typer import Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, show, warn
from roundproof_client.event_files import publish_file

commands = Typer()


@commands.command(epilog="Example: roundproof publish events.jsonl --kafka localhost:9092")
def publish(
    events: options.Events,
    kafka: options.Kafka,
    prefix: options.Prefix = options.PREFIX,
    as_is: options.AsIs = False,
) -> None:
    """Publish a file of events to Kafka. Running it again is safe."""
    with progress("events published") as advance:
        count = publish_file(events, kafka, prefix, advance, as_is, warn)
    show(f"Events published: {count:,}.")
