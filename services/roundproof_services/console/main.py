"""Serving the console until SIGTERM or Ctrl-C."""

import logging
import socket
from pathlib import Path

from aiohttp import web

from roundproof_replay.trust import Trust
from roundproof_schemas.errors import BadInput
from roundproof_services.console.access import Access
from roundproof_services.console.alarms.watch import AlarmWatch
from roundproof_services.console.app import Console
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.opening.place import LedgerPlace
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.monitoring import Health, host_and_port, monitored


def run_console(
    ledger: Path,
    listen: str,
    access: Access,
    trust: Trust | None,
    http: str,
    links: LinkSigner | None = None,
) -> None:
    place = LedgerPlace(ledger, with_cosigned=bool(trust and trust.policy))
    with place.reading() as store:
        if not store.is_searchable:
            raise BadInput(f"{ledger} is a worker's copy; serve one from `roundproof archive`.")
        is_archive = store.has_flag("copy") and not place.is_location
    host, port = host_and_port(listen)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise BadInput(f"Cannot listen on {listen}: {error.strerror}; change --listen.") from None
    watch = AlarmWatch(place)
    watch.start()
    with listener, monitored(http, lambda: Health(watch.stuck(), watch.problems())):
        address = f"{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
        logging.getLogger("roundproof.console").info("The console is at http://%s/", address)
        served = ServedLedger(place, trust, lambda: watch.board, is_archive)
        app = Console(served, access, links or LinkSigner.of([], None)).application()
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=2)
        watch.stop()
