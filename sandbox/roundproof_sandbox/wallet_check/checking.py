"""Running the cases against one wallet, and leaving its test player as they were found."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from roundproof_sandbox.wallet_check.advice import OTHER_CONTENT, Advice, on_other_content
from roundproof_sandbox.wallet_check.cases import CASES, Case
from roundproof_sandbox.wallet_check.endpoint import Account, Endpoint, Failed, NoAnswer
from roundproof_sandbox.wallet_check.probe import Probe
from roundproof_schemas.errors import BadInput, Unfinished


class CaseResult(NamedTuple):
    case: str
    result: Literal["passed", "failed", "skipped"]
    seen: str | None = None
    fix: str | None = None


class Check:
    """Nothing is sent until a balance has been read."""

    def __init__(self, endpoint: Endpoint, account: Account) -> None:
        self._probe = Probe(endpoint, account)
        try:
            self.opening_balance = endpoint.net_balance()
        except NoAnswer as error:
            raise Unfinished(str(error)) from None
        except Failed as error:
            raise BadInput(str(error)) from None

    def results(self, *, batches: bool) -> Iterator[CaseResult]:
        plain, *others = (case for case in CASES if batches or case.name != "batch")
        first = self._attempt(plain)
        yield first
        for case in others:
            # Where a plain credit fails, the other cases could only mislead.
            yield (
                self._attempt(case)
                if first.result == "passed"
                else CaseResult(case.name, "skipped")
            )

    def advice(self) -> Advice:
        """Ask after the cases: a wallet may well freeze an account at a conflict."""
        probe = self._probe
        first = probe.win(200)
        try:
            self.restore()  # A balance that is beyond a double may not show a small change.
            probe.expect_applied(first)
            self.restore()  # While the wallet still takes instructions.
            return on_other_content(*probe.observe(probe.settled_again(first, 300)))
        except Failed as failure:
            return Advice(OTHER_CONTENT, "unknown", str(failure), None)

    def restore(self) -> int | None:
        """Takes back what the cases paid, and gives the closing balance if it can be read."""
        endpoint = self._probe.endpoint
        with suppress(Failed):
            if excess := endpoint.net_balance() - self.opening_balance:
                self._probe.send(self._probe.adjustment(-excess))
        with suppress(Failed):
            return endpoint.net_balance()
        return None

    def _attempt(self, case: Case) -> CaseResult:
        try:
            case.attempt(self._probe)
        except Failed as failure:
            return CaseResult(case.name, "failed", str(failure), case.fix)
        return CaseResult(case.name, "passed")
