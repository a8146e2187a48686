"""Running the `roundproof` command: in this process for speed, or as a process of its own."""

import io
import json
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from roundproof_cli.main import main

COMMAND = [sys.executable, "-m", "roundproof_cli"]


@dataclass
class Ran:
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def lines(self):
        return [json.loads(line) for line in self.raw.splitlines()]


def run(*arguments, stdin=b"", status=0):
    """`status=None` accepts any."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    on_terminate = signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.object(sys, "argv", ["roundproof", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            ran = Ran(exit.code or 0, out.buffer.getvalue(), err.buffer.getvalue().decode())
        finally:
            signal.signal(signal.SIGTERM, on_terminate)
    assert status in (None, ran.status), (ran.status, ran.err, ran.out[-2000:])
    return ran


def run_process(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    ran = Ran(done.returncode, done.stdout, done.stderr.decode())
    assert status in (None, ran.status), (ran.status, ran.err)
    return ran


def on(cluster):
    return "--kafka", cluster.kafka, "--prefix", cluster.prefix


def by_pit(raw):
    """Exported lines, as bytes. Only each pit's own order is promised."""
    pits = {}
    for line in raw.splitlines():
        pits.setdefault(json.loads(line)["pit"], []).append(line)
    return pits


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result
