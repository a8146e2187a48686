"""How soon a console page that is left open shows what was published."""

import json
import random
import shutil
import statistics
import time
from contextlib import ExitStack
from datetime import UTC, datetime

from playwright.sync_api import Page, sync_playwright

from benchmarks.cluster import PARTITIONS, Topics
from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, report
from roundproof_sandbox.processes import free_ports

CHANGES = 40
OFFLINE = ["--disable-background-networking", "--disable-component-update"]


def open_page(data: Data) -> None:
    """From publishing a jackpot adjustment to the meter moving on an open overview, in Chromium."""
    topics, (port,) = Topics(data, data.events(data.scaled(30_000))), free_ports(1)
    archive = str(topics.folder / "archive")
    archiver = "archive", *topics.source, "--ledger", archive, "--follow"
    console = "console", "--ledger", archive, "--listen", f"127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(topics.running(topics.worker(), "is settling", PARTITIONS))
        topics.wait_until_done()
        stack.enter_context(topics.running([*ROUNDPROOF, *archiver], "following"))
        stack.enter_context(topics.running([*ROUNDPROOF, *console], "The console is at"))
        chromium = stack.enter_context(sync_playwright()).chromium
        page = chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(f"http://127.0.0.1:{port}/?zone=UTC")
        chance = random.Random(1)
        waits = [_wait(topics, page, number, chance) for number in range(CHANGES)]
    report("median seconds", [statistics.median(waits)])
    report("longest seconds", [max(waits)])


def _wait(topics: Topics, page: Page, number: int, chance: random.Random) -> float:
    time.sleep(chance.uniform(0, 1))  # So that it meets every phase of the commits and renewals.
    event = {"v": 1, "type": "jackpot_adjusted", "id": f"moved-{number}", "meter": 1, "reserve": 0}
    event |= {"pit": page.inner_text("#pits h2"), "at": datetime.now(UTC).isoformat()}
    event |= {"reason": "A benchmark", "requested_by": "kim", "approved_by": "lee"}
    before, sent = page.inner_text(".meter"), time.perf_counter()
    topics.publish([json.dumps(event, separators=(",", ":")).encode()])
    while page.inner_text(".meter") == before:
        time.sleep(0.02)
    return time.perf_counter() - sent
