"""Which checkpoint of each pit the witnesses are offered.

A quorum needs cosignatures on one and the same checkpoint. So an offer stands until it has its
quorum, or until every witness has answered, however many newer ones are signed meanwhile.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple, Self

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.policies import Policy
from roundproof_services.witnessing.gathered import Gathered
from roundproof_services.witnessing.protocol import ANSWER_SECONDS
from roundproof_services.witnessing.provers import Prover
from roundproof_services.witnessing.submissions import Line, Submissions

STRAGGLER_SECONDS = 2
"""A last offer waits no longer than this for witnesses that its quorum does not need."""


class Standing(NamedTuple):
    """Of one pit. Each text is a sentence."""

    pit: str
    has_quorum: bool
    troubles: list[str]
    forks: list[str]


class Offers:
    def __init__(self, lines: list[Line], prove: Prover, gathered: Gathered) -> None:
        self._lines, self._prove, self._gathered = lines, prove, gathered
        self._offered: dict[str, Checkpoint] = {}
        self._submissions: dict[str, list[Submissions]] = {}
        self._asking: dict[Submissions, asyncio.Task[None]] = {}
        self.quorum_at: dict[str, float] = {}
        """When each pit's offer last had its quorum, or its first was made."""

    @classmethod
    @asynccontextmanager
    async def opened(cls, policy: Policy, prove: Prover, gathered: Gathered) -> AsyncIterator[Self]:
        lines = [Line(each) for each in policy.witnesses if each.url and each.is_known]
        async with AsyncExitStack() as stack:
            for line in lines:
                await stack.enter_async_context(line.session)
            offers = cls(lines, prove, gathered)
            try:
                yield offers
            finally:
                for task in offers._asking.values():
                    task.cancel()
                await asyncio.gather(*offers._asking.values(), return_exceptions=True)

    def move_on(self, latest: Iterable[Checkpoint]) -> None:
        """Renew each offer that is settled, and ask whoever has not cosigned it and is not busy."""
        for asked in [each for each, task in self._asking.items() if task.done()]:
            self._asking.pop(asked).result()
        for checkpoint in latest:
            pit, now = checkpoint.pit, time.monotonic()
            if pit not in self._offered:
                self._submissions[pit] = [Submissions(each, self._prove) for each in self._lines]
                self._offered[pit], self.quorum_at[pit] = checkpoint, now
            if has_quorum := self._gathered.has_quorum(self._offered[pit]):
                self.quorum_at[pit] = now
            if has_quorum or all(each.trouble for each in self._lacking(pit)):
                self._offered[pit] = checkpoint
            for each in self._lacking(pit):
                if each not in self._asking and each.is_due(self._offered[pit]):
                    self._asking[each] = asyncio.create_task(self._ask(each, self._offered[pit]))

    async def make_once(self, checkpoints: Iterable[Checkpoint]) -> None:
        """Ask each witness once, and wait for as long as cosignatures that matter come in."""
        self.move_on(checkpoints)
        waiting, deadline = set(self._asking.values()), time.monotonic() + ANSWER_SECONDS + 1
        lacking = self._without_quorum()
        while waiting and (seconds := deadline - time.monotonic()) > 0:
            if not lacking:
                deadline = min(deadline, time.monotonic() + STRAGGLER_SECONDS)
                seconds = min(seconds, STRAGGLER_SECONDS)
            done, waiting = await asyncio.wait(
                waiting, timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
            for task in done:
                task.result()
            before, lacking = lacking, self._without_quorum()
            if lacking < before:
                deadline = time.monotonic() + ANSWER_SECONDS + 1

    def standings(self) -> Iterator[Standing]:
        for pit, checkpoint in self._offered.items():
            troubles = [
                f"The witness {each.witness.name} {each.trouble or 'has not answered yet'}."
                for each in self._lacking(pit)
            ]
            forks = [
                f"The witness {each.witness.name} {each.fork}."
                for each in self._submissions[pit]
                if each.fork
            ]
            yield Standing(pit, self._gathered.has_quorum(checkpoint), troubles, forks)

    def _without_quorum(self) -> int:
        return sum(not self._gathered.has_quorum(each) for each in self._offered.values())

    def _lacking(self, pit: str) -> list[Submissions]:
        have_cosigned = self._gathered.witnesses_of(self._offered[pit])
        return [each for each in self._submissions[pit] if each.witness not in have_cosigned]

    async def _ask(self, submissions: Submissions, checkpoint: Checkpoint) -> None:
        if cosignature := await submissions.submit(checkpoint):
            self._gathered.add(checkpoint, cosignature)
