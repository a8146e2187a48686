"""Why a request gets no answer, beside the errors that every command has."""

from roundproof_replay.findings import Finding
from roundproof_schemas.errors import BadInput, RoundproofError


class NotFound(BadInput):
    """It does not exist, or the viewer may not know that it does. The two read the same."""


class Forbidden(RoundproofError):
    """The viewer's limit rules it out, whether or not it exists."""


class NotSigned(RoundproofError):
    """Evidence is asked for that no checkpoint covers. The argument is the key of a phrase."""


class LargeRound(Exception):
    """Not an answer: the request must wait its turn among those that take seconds."""


class NotVerified(RoundproofError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("The round failed its replay, so its figures must not be relied on.")
        self.findings = findings
