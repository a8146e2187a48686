"""A follower reads up to "now", and then on. Its first fetch may bring records from after that."""

import sys

import pytest

from roundproof_sandbox.processes import spawn, stop
from tests.support.cases import as_bytes
from tests.support.commands import run, wait_for
from tests.support.play import Game

AS_IF_EARLIER = """
import sys
from roundproof_cli.main import main
from roundproof_client.reader import TopicReader
TopicReader.ends = lambda _, ends=eval(sys.argv.pop(1)): ends
main()
"""


@pytest.fixture
def start_late(site):
    """The command is told that the topic ends before round `stuck` was opened."""
    game, processes = Game(), []
    site.start()
    site.publish(as_bytes(game.events))
    site.wait_until_settled()
    with site.reader(site.cluster.ledger) as reader:
        ends = wait_for(lambda: any(reader.ends().values()) and reader.ends(), "the commit")
    game.open("stuck")
    game.send("round_opened", round="later", table="T2", at="2026-03-01T23:00:00Z")
    site.publish(as_bytes(game.events[1:]))
    site.wait_until_settled()

    def start_late(*arguments):
        command = sys.executable, "-c", AS_IF_EARLIER, ends, *arguments, *site.source, "--follow"
        processes.append(spawn(list(map(str, command)), log := site.folder / "follower.log"))
        return log

    yield start_late
    for process in processes:
        stop(process)


def test_the_archiver_skips_none_of_them(start_late, tmp_path):
    start_late("archive", "--ledger", archive := tmp_path / "archive")
    wait_for(lambda: "stuck" in run("find", "--ledger", archive, status=None).out, "the round", 30)


def test_nor_does_watch(start_late):
    log = start_late("watch")
    wait_for(lambda: "stuck" in log.read_text(), "the round that was left open", 30)
