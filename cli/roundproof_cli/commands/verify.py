"""The verify command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from roundproof_cli import options
from roundproof_cli.render import stories
from roundproof_replay.rounds import evidence
from roundproof_replay.trust import Trust
from roundproof_replay.zones import zone_named
from roundproof_schemas.errors import BadInput

commands = Typer()


@commands.command(epilog="Example: roundproof verify r42.json --trust audit.pub --html r42.html")
def verify(
    file: Annotated[Path, Argument(metavar="FILE", help="From `roundproof evidence`.")],
    trust: options.TrustedKeys = None,
    policy: options.PolicyFile = None,
    as_json: options.AsJson = False,
    html: options.Html = None,
    lang: options.Lang = "en",
    zone: options.Zone = None,
) -> None:
    """Check an evidence file's signature and proofs, and decide its round again. Offline."""
    shown_in = zone_named(zone or "UTC")
    if not (trusted := Trust.of(trust or [], policy_file=policy)):
        raise BadInput(
            "Evidence proves nothing without its signer's key: give --trust or --policy."
        )
    result = evidence.verify(file, trusted)
    stories.report(result, as_json, html, lang, shown_in)
