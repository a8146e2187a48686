"""The log of who looked at what."""

import logging
import time

RENEWALS_SECONDS = 300
_log = logging.getLogger("roundproof.console")


class VisitLog:
    """A page that is left open asks twice a second, so its renewals get a line now and then."""

    def __init__(self) -> None:
        self._renewing: set[tuple[object, ...]] = set()
        self._since = time.monotonic()

    def write(
        self, who: str, peer: str | None, address: str, status: int, *, is_renewal: bool
    ) -> None:
        if time.monotonic() - self._since > RENEWALS_SECONDS:
            self._renewing, self._since = set(), time.monotonic()
        if is_renewal:
            if (renewal := (who, peer, address, status >= 400)) in self._renewing:
                return
            self._renewing.add(renewal)
        facts = {"viewer": who, "address": address, "status": status}
        verb = "keeps open" if is_renewal else "opened"
        _log.info("%s at %s %s %s: %d", who, peer, verb, address, status, extra={"facts": facts})
