"""A night with volumes on a real object store, and what can happen to them."""

import shutil
import signal
import threading
import time
from functools import partial
from operator import itemgetter

from roundproof_sandbox.processes import spawn
from roundproof_schemas.errors import Unsafe
from tests.faults.night import Night
from tests.support.commands import COMMAND, run, run_process, wait_for
from tests.support.object_store import BUCKET
from tests.support.volumes import Keyed

ENDINGS = ".jsonl.zst", ".index", ".manifest.json"


class Archiver:
    def __init__(self, night, name):
        self.folder = night.folder / name
        self.folder.mkdir(exist_ok=True)
        sealing = night.keys.sealing(night.location, 150 + 37 * len(night.archivers))
        self.command = "archive", *night.source, "--ledger", self.folder / "ledger", *sealing
        following = "--follow", "--every", 0.2, "--volume-seconds", 2
        self._log = night.folder / f"{name}.log"
        self._log_start = self._log.stat().st_size if self._log.exists() else 0
        self.process = spawn([*COMMAND, *map(str, (*self.command, *following))], self._log)

    @property
    def log(self):
        return self._log.read_bytes()[self._log_start :].decode()

    def kill(self):
        self.process.kill()
        self.process.wait()


class ShelvedNight(Night):
    """No archiver may stop by itself, so the supervisor restarts only those that were killed."""

    def __init__(self, kafka, store, folder, *arguments, **options):
        super().__init__(kafka, folder, *arguments, **options)
        self.store, self.keys = store, Keyed(folder)
        self.location = f"s3://{BUCKET}/{self.cluster.prefix}"
        self.options += self.keys.trusting(self.location)
        self.archivers = {}

    def __enter__(self):
        super().__enter__()
        self.hire_archiver("archiver")
        return self

    def __exit__(self, *_):
        for archiver in self.archivers.values():
            archiver.kill()
        super().__exit__()

    def hire_archiver(self, name):
        self.archivers[name] = Archiver(self, name)
        return self.archivers[name]

    def on_waiting(self):
        super().on_waiting()
        for name, archiver in list(self.archivers.items()):
            if (status := archiver.process.poll()) is not None:
                assert status == -signal.SIGKILL, archiver.log
                self.hire_archiver(name)

    def wait_until_settled(self, seconds=90):
        while True:
            try:
                return super().wait_until_settled(seconds)
            except Unsafe:  # A trim has passed the test's own reader.
                self._ledger.close()
                self._ledger = None

    def wait_until_sealed(self):
        """Until volumes hold all that was settled when this was called."""

        def sizes(*source):
            self.on_waiting()
            meters = run("jackpot", *source, "--json", status=None)
            return {each["pit"]: each["seq"] for each in meters.lines}

        due = wait_for(partial(sizes, *self.source), "the meters")

        def holds_all():
            time.sleep(0.5)
            sealed = sizes("--ledger", self.location)
            return all(sealed.get(pit, 0) >= size for pit, size in due.items())

        wait_for(holds_all, f"the volumes; see {self.folder}", 120)

    def republish_the_oldest(self):
        with self.publishing:
            self.publish(self.events[:400])

    def trim(self):
        trusting = self.keys.trusting(self.location)
        run_process("trim", *self.source, *trusting, "--keep", "0s")

    def decided_events(self):
        """From the volumes, since the events topic has lost its start."""
        self.on_waiting()
        for archiver in self.archivers.values():
            archiver.kill()
            run_process(*archiver.command)
        self.archivers.clear()
        entries = run("export", "entries", "--ledger", self.location).lines
        events = [each for each in entries if each["kind"] == "event"]
        events.sort(key=itemgetter("partition", "offset"))
        for partition, last in self._last_receipts.items():
            offsets = [each["offset"] for each in events if each["partition"] == partition]
            assert offsets == list(range(last + 1)), "an event was skipped, or decided twice"
        return [each["text"].encode() for each in events]

    def audit(self):
        return run("audit", "--ledger", self.location, "--trust", self.keys.verifier, "--json").json


def store_goes_away(night):
    """Old rounds are named meanwhile, so their partitions must wait."""
    night.busy_worker()
    night.wait_until_sealed()
    for name in list(night.on_duty):  # So that no old round is still in memory.
        night.on_duty[name].stop()
        shutil.rmtree(night.on_duty[name].folder)
    night.busy_worker()
    night.store.is_away = True
    try:
        night.wait_until_recovered()
        night.republish_the_oldest()
        workers, archivers = night.on_duty.values(), night.archivers.values()
        wait_for(lambda: any(each.alarms("volumes_away") for each in workers), "a worker's alarm")
        wait_for(lambda: all("ALARM" in each.log for each in archivers), "an archiver's alarm")
    finally:
        night.store.is_away = False
    return time.monotonic()


def store_is_slow(night):
    night.busy_worker()
    struck, night.store.delay = time.monotonic(), 0.1
    try:
        night.republish_the_oldest()
        night.wait_until_recovered()
    finally:
        night.store.delay = 0
    return struck


def kill_archiver_uploading(ending, night):
    night.on_waiting()
    archiver, has_struck = night.archivers["archiver"], threading.Event()

    def on_request(method, path):
        if method == "PUT" and path.endswith(ending) and not has_struck.is_set():
            archiver.process.kill()
            has_struck.set()
            return True
        return False

    night.store.on_request = on_request
    wait_for(lambda: night.on_waiting() or has_struck.is_set(), "an upload")
    archiver.process.wait()
    struck = time.monotonic()
    night.wait_until_sealed()
    return struck


def second_archiver(night):
    """It cuts volumes at other places than the first. Its file is kept, and so grows stale."""
    struck, second = time.monotonic(), night.hire_archiver("second")
    wait_for(lambda: night.on_waiting() or "following" in second.log, "the second archiver")
    night.wait_until_sealed()
    night.wait_until_sealed()
    assert all("will not be replaced" not in each.log for each in night.archivers.values())
    night.archivers.pop("second").kill()
    return struck


def lose_the_archive(night):
    archiver = night.archivers["archiver"]
    archiver.kill()
    shutil.rmtree(archiver.folder)
    struck = time.monotonic()
    night.wait_until_sealed()
    return struck


def trim_under_load(night):
    def starts():
        with night.reader(night.cluster.ledger) as reader:
            return sum(reader.starts().values())

    before = starts()
    night.busy_worker()
    night.wait_until_sealed()
    wait_for(lambda: night.trim() or starts() > before, "a trim that deletes something")
    night.republish_the_oldest()
    return time.monotonic()


VOLUME_FAULTS = {
    "store away": store_goes_away,
    "store slow": store_is_slow,
    **{f"archiver killed at {each}": partial(kill_archiver_uploading, each) for each in ENDINGS},
    "second archiver": second_archiver,
    "trim": trim_under_load,
    "archive lost": lose_the_archive,
}
