"""The verify command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from roundproof_cli import options
from roundproof_cli.render import stories
from roundproof_replay.rounds import evidence
from roundproof_replay.trust import Trust
from roundproof_replay.zones import zone_named

commands = Typer()


@commands.command(epilog="Example: roundproof verify r42.json --trust audit.pub --html r42.html")
def verify(
    file: Annotated[Path, Argument(metavar="FILE", help="From `roundproof evidence`.")],
    trust: Annotated[
        list[str],
        Option(metavar="KEY", help="A verifier key, or its file."),
    ],
    as_json: options.AsJson = False,
    html: options.Html = None,
    lang: options.Lang = "en",
    zone: options.Zone = None,
) -> None:
    """Check an evidence file's signature and proofs, and decide its round again. Offline."""
    shown_in = zone_named(zone or "UTC")
    result = evidence.verify(file, Trust.of(trust) or Trust([]))
    stories.report(result, as_json, html, lang, shown_in)
