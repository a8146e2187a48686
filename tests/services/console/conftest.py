import os
import re
from functools import partial

import pytest

from roundproof_sandbox.processes import spawn, stop
from tests.services.console.client import Client
from tests.services.console.rivals import archived, rivals, serving
from tests.services.console.shelves import Store
from tests.support.commands import COMMAND, wait_for


class Served(Client):
    def __init__(self, process, log):
        self.process, self.log = process, log
        self.url = wait_for(lambda: re.search(r"console is at (\S+)/", log.read_text()), log)[1]


@pytest.fixture
def serve(tmp_path):
    """Runs a command that serves the console, on a free port."""
    processes = []

    def serve(*arguments, **env):
        log = tmp_path / f"console-{len(processes)}.log"
        command = [*COMMAND, *map(str, arguments), "--listen", "127.0.0.1:0"]
        processes.append(spawn(command, log, os.environ | env))
        return Served(processes[-1], log)

    yield serve
    for process in processes:
        stop(process)


@pytest.fixture
def store(monkeypatch):
    between = Store(monkeypatch)
    yield between
    between.answering.set()


@pytest.fixture
def archive(tmp_path):
    return partial(archived, tmp_path)


@pytest.fixture(scope="module")
def pit_of_rivals(tmp_path_factory):
    """One console for the tests that change nothing."""
    game = rivals()
    signed = archived(tmp_path_factory.mktemp("rivals"), game.events)
    with serving(signed.ledger, signed.verifier) as site:
        site.game, site.signed = game, signed
        yield site
