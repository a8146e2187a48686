"""The second verifier where the machine or the input is against it."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path
from random import Random

import pytest

from tests.support.forgery import as_export, sealed
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.verifier import run_verifier
from tests.verifier.agreement.mutations import joined
from tests.verifier.agreement.recording import by_settle

EXPORT = ROOT / "tests" / "golden" / "v2" / "entries.jsonl"


def printing_to(output, dist, export):
    command = [dist / "roundproof-verify", "audit", export]
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_does_not_change_the_exit_status(dist, tmp_path):
    edited = as_export(tmp_path, EXPORT.read_bytes().replace(b"acme", b"acne").splitlines())
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        ran = [printing_to(pipe, dist, export) for export in (EXPORT, edited)]
    assert [(each.returncode, each.stderr) for each in ran] == [(0, ""), (1, "")]


def test_a_report_that_cannot_be_written_is_no_verdict(dist):
    with Path("/dev/full").open("w") as full:
        ran = printing_to(full, dist, EXPORT)
    assert ran.returncode == 3
    assert "cannot be printed" in ran.stderr


def allow_only_small_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.fixture(scope="module")
def many_rounds():
    game = Game()
    for number in range(3000):
        game.play(round=f"r{number}")
    return by_settle(Random(1), game.events)


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_a_temporary_folder_without_room_is_no_verdict(many_rounds, order, tmp_path):
    export = joined(many_rounds[::order])
    run_verifier("audit", "-", stdin=export)
    missing = os.environ | {"TMPDIR": str(tmp_path / "missing")}
    for options in {"preexec_fn": allow_only_small_files}, {"env": missing}:
        ran = run_verifier("audit", "-", "--json", stdin=export, status=3, **options)
        assert (ran.out, "Set TMPDIR" in ran.err) == ("", True)


def test_an_entry_with_a_great_many_members_is_compared_without_hanging(tmp_path):
    genesis = json.loads(EXPORT.read_bytes().splitlines()[0])
    topic_ids = {f"{number:05x}": "" for number in range(180_000)}
    forged = {"source": None} | genesis  # Out of order, so that each field is compared.
    forged["source"] = {"partition": 0, "partitions": 1, "topic_ids": topic_ids}
    export = as_export(tmp_path, [sealed(forged, bytes.fromhex(genesis["secret"]))])
    report = run_verifier("audit", export, "--json", status=1, timeout=30).json
    assert (report["verdict"], report["findings"][0]["seq"]) == ("mismatch", 1)
