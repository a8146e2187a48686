"""A ledger, a key, and the same ledger as volumes or as a file that has let go of its entries."""

import shutil
from collections import deque
from functools import cache
from pathlib import Path

from roundproof_ledger.store.letting_go import Handover, let_go
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_sandbox.simulator import insecure_keys
from tests.support.cases import settled
from tests.support.commands import run

SIMULATORS_ROOT = "--root", insecure_keys.verifier(insecure_keys.ROOT)
"""Without it, a worker takes none of a rough night's controls or rules, and refunds every bet."""


@cache
def rough_night(rounds=120):
    """Two pits under controls, with every mishap. It stops while rounds are open and holds wait."""
    mishaps = "--retries", "--late-bets", "--mis-scans", "--voids", "--adjustments"
    chances = [word for mishap in mishaps for word in (mishap, 0.05)]
    events = run("simulate", "--rounds", rounds, "--controls", *chances).raw.splitlines()
    resolutions = [event for event in events if b'"type":"hold_resolved"' in event]
    return tuple(event for event in events[:-15] if event not in resolutions[1::2])


class Keyed:
    def __init__(self, folder, name="audit.example"):
        self.key = folder / f"{name}.key"
        self.verifier = run("keygen", "--name", name, "--out", self.key).out.strip()

    def sealing(self, location, entries=100):
        return "--key", self.key, "--volumes", location, "--volume-entries", entries

    def trusting(self, location):
        return "--volumes", location, "--trust", self.verifier


class Shelved(Keyed):
    def __init__(self, folder, events, location=None, entries=100):
        super().__init__(folder)
        self.folder = folder
        self.ledger = settled(folder, events)
        self.location = location or folder / "volumes"
        self.entries = entries
        self.write_out()

    def write_out(self, status=0):
        options = self.sealing(self.location, self.entries)
        return run("archive", "--ledger", self.ledger, *options, status=status)

    def files(self, ending="", pit="*"):
        return sorted(Path(self.location).glob(f"pits/{pit}/*/*{ending}"))

    def thin(self, volumes_kept=1):
        """A copy of the ledger file that holds only the entries of its last volumes."""
        path = Path(shutil.copy(self.ledger, self.folder / f"thin-{volumes_kept}.ledger"))
        volumes = Volumes.at(self.location)
        with Store.writing(path) as store:
            for pit in store.pits():
                if (number := volumes.latest(pit).manifest.volume - volumes_kept) > 0:
                    older = PitVolumes(volumes, pit, volumes.sealed(pit, number).bookmark)
                    deque(let_go(store, Handover.of(older)), maxlen=0)
            store.commit()
        return path
