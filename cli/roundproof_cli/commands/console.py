"""The console command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_replay.trust import Trust
from roundproof_services.console.access import Access
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.main import run_console
from roundproof_services.logs import logged
from roundproof_services.monitoring import host_and_port

commands = Typer()


@commands.command(epilog="Example: roundproof console --ledger archive.ledger --trust audit.pub")
def console(
    ledger: options.LedgerFile,
    listen: options.Listen = options.LISTEN,
    trust: options.TrustedKeys = None,
    policy: options.PolicyFile = None,
    users: Annotated[
        Path | None, Option(metavar="FILE", help="Who may sign in, and for which operator.")
    ] = None,
    proxy_header: Annotated[
        str | None, Option(metavar="NAME", help="In which a sign-in proxy names the user.")
    ] = None,
    proxy: Annotated[
        list[str] | None, Option(metavar="NETWORK", help="That proxy's address. Else loopback.")
    ] = None,
    host_name: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that it is reached by; may repeat.")
    ] = None,
    link_secret: Annotated[
        list[str] | None,
        Option(
            metavar="env:NAME|file:PATH",
            help="Where the secret of players' links is. If it repeats, the first signs.",
        ),
    ] = None,
    link_url: Annotated[
        str | None, Option(metavar="URL", help="Where players reach it, for their links.")
    ] = None,
    http: options.Http = options.HTTP,
    json_logs: options.JsonLogs = False,
) -> None:
    """Serve a read-only site and a JSON API over a ledger file, an archive or a location.

    Beyond loopback it starts only with --users or --proxy-header.
    """
    with logged(as_json=json_logs, verbose=False):
        host, _ = host_and_port(listen)
        links = LinkSigner.of(link_secret or [], link_url)
        access = Access.of(
            host, [*(host_name or []), *links.hosts], users, proxy_header, proxy or []
        )
        run_console(ledger, listen, access, Trust.of(trust or [], policy_file=policy), http, links)
