"""Keeping a ledger's checkpoints cosigned, once or for as long as an archiver follows it."""

import asyncio
import logging
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from urllib.parse import urlsplit

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.sealing import OpenLedger
from roundproof_schemas.errors import BadInput, Tampered, Unfinished
from roundproof_services.alarms import Alarm, raise_alarm
from roundproof_services.witnessing.gathered import Gathered
from roundproof_services.witnessing.offers import Offers, Standing
from roundproof_services.witnessing.provers import proving_here, proving_in_threads

LOOK_SECONDS = 0.1
QUORUM_SECONDS = 15
"""A pit that has been without a quorum for this long raises an alarm."""
ALARM_SECONDS = 60
PITS_NAMED = 3
_FORKED = "Two histories have been signed under one origin."
_log = logging.getLogger("roundproof.archiver")


class Witnessing:
    def __init__(self, policy: Policy, signer: Signer) -> None:
        _check_can_be_met(policy, signer)
        self.gathered = Gathered(policy)
        self.has_forked = False
        """Whether any witness has cosigned another history."""
        self._policy = policy
        self._latest: dict[str, Checkpoint] = {}
        self._alarmed_at: dict[Alarm, float] = {}

    def start_from(self, store: Store, checkpoints: Collection[Checkpoint]) -> None:
        for checkpoint in checkpoints:
            self.gathered.recall(store, checkpoint)
        self.offer(checkpoints)

    def offer(self, checkpoints: Iterable[Checkpoint]) -> None:
        """Once committed. It never waits. Stray ledgers hold no money, and are left out."""
        new = {each.pit: each for each in checkpoints if ":" not in each.pit}
        for pit in new.keys() - self._latest.keys() if self._policy.logs else ():
            if not self._policy.keys_of(origin := new[pit].origin):
                _log.warning(
                    "The policy lists no log %s, so its readers will not accept it.", origin
                )
        self._latest = self._latest | new  # Another thread may be reading the old one.

    def count(self) -> tuple[int, int]:
        """Of the pits whose latest checkpoint has its quorum, and of all."""
        return sum(map(self.gathered.has_quorum, self._latest.values())), len(self._latest)

    def once(self, ledger: OpenLedger) -> None:
        """Offer the latest checkpoints, and raise alarms for whatever they then lack."""
        standings = asyncio.run(self._offer_once(ledger, self._latest.values()))
        self._report(standings, lost=[each for each in standings if not each.has_quorum])
        for each in standings:
            for trouble in each.troubles if each.has_quorum else ():
                _log.warning("Pit %s has its quorum. %s", each.pit, trouble)

    def cosign(self, store: Store, checkpoint: Checkpoint) -> Checkpoint:
        """For somebody who waits for it, and so gets an error where an archiver has an alarm."""
        (standing,) = asyncio.run(self._offer_once(lambda: nullcontext(store), [checkpoint]))
        if standing.forks:
            raise Tampered(None, None, " ".join([_FORKED, *standing.forks]))
        if not standing.has_quorum:
            raise Unfinished(" ".join(["The checkpoint lacks its quorum.", *standing.troubles]))
        return self.gathered.with_cosignatures(checkpoint)

    @contextmanager
    def in_background(self, ledger: OpenLedger) -> Iterator[None]:
        """In a thread, which is not waited for at the end."""
        ending = threading.Event()
        threading.Thread(
            target=self._keep_offering, args=(ledger, ending), name="witnessing", daemon=True
        ).start()
        try:
            yield
        finally:
            ending.set()

    async def _offer_once(
        self, ledger: OpenLedger, checkpoints: Iterable[Checkpoint]
    ) -> list[Standing]:
        async with Offers.opened(self._policy, proving_here(ledger), self.gathered) as offers:
            await offers.make_once(checkpoints)
            return list(offers.standings())

    def _keep_offering(self, ledger: OpenLedger, ending: threading.Event) -> None:
        async def run() -> None:
            prove = proving_in_threads(ledger)
            async with Offers.opened(self._policy, prove, self.gathered) as offers:
                while not ending.is_set():
                    offers.move_on(self._latest.values())
                    await asyncio.sleep(LOOK_SECONDS)
                    standings, long_ago = (
                        list(offers.standings()),
                        time.monotonic() - QUORUM_SECONDS,
                    )
                    lost = [each for each in standings if offers.quorum_at[each.pit] < long_ago]
                    self._report(standings, lost)

        while not ending.is_set():
            try:
                asyncio.run(run())
            except Exception:
                _log.exception("Witnessing met a bug.")
                raise_alarm("quorum_lost", "No witness is being asked. It is tried again shortly.")
                ending.wait(QUORUM_SECONDS)

    def _report(self, standings: list[Standing], lost: list[Standing]) -> None:
        if forks := [f"Pit {each.pit}: {' '.join(each.forks)}" for each in standings if each.forks]:
            self.has_forked = True
            self._alarm("witness_saw_fork", _FORKED, forks)
        if lost:
            causes = [f"Pit {each.pit}: {' '.join(each.troubles)}" for each in lost]
            self._alarm("quorum_lost", "New checkpoints lack the policy's quorum.", causes)
        elif self._alarmed_at.pop("quorum_lost", None):
            _log.info("Every pit has its quorum of witnesses again.")

    def _alarm(self, alarm: Alarm, summary: str, pits: list[str]) -> None:
        now = time.monotonic()
        if alarm not in self._alarmed_at or now - self._alarmed_at[alarm] > ALARM_SECONDS:
            self._alarmed_at[alarm] = now
            more = [f"The same goes for {len(pits) - PITS_NAMED:,} more."] * (
                len(pits) > PITS_NAMED
            )
            raise_alarm(alarm, " ".join([summary, *pits[:PITS_NAMED], *more]))


def _check_can_be_met(policy: Policy, signer: Signer) -> None:
    if not signer.origin:
        raise BadInput("Witnesses know a ledger by its origin, so --policy needs --origin NAME.")
    ours = [log for log in policy.logs if log.name.rpartition("/")[0] == signer.origin]
    if policy.logs and not any(log.public == signer.verifier.public for log in ours):
        lack = (
            "has this --key" if ours else f"is named {signer.origin}/PIT, as --origin would have it"
        )
        raise BadInput(f"No log of the policy {lack}. Write one with `roundproof policy`.")
    for witness in policy.witnesses:
        if witness.url and not _is_web_address(witness.url):
            raise BadInput(f"The URL of the witness {witness.name} should be http:// or https://.")
    if not policy.is_met_by([each for each in policy.witnesses if each.url and each.is_known]):
        raise BadInput(
            "The policy's quorum cannot be met, since too few of its witnesses have a URL and an "
            "Ed25519 key. Put each one's URL after its key."
        )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
