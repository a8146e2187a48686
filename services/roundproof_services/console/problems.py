"""Why a request gets no answer, beside the errors that every command has."""

from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_replay.findings import Finding
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput, RoundproofError, Tampered, Unfinished


class Worded(RoundproofError):
    """It is given as a phrase, so that a page can say it in its own language."""

    def __init__(self, phrase: str, /, **values: object) -> None:
        super().__init__(Words()(phrase, **values))
        self.phrase, self.values = phrase, values
        self.pits: list[str] = []
        """Those that the page offers, where naming one would mend the request."""

    def offering(self, pits: list[str]) -> "Worded":
        self.pits = pits
        return self


class BadRequest(Worded, BadInput):
    """It quotes only the request, so anybody may read it."""


class NotFound(BadRequest):
    """It does not exist, or the viewer may not know that it does. The two read the same."""


class Forbidden(Worded):
    """The viewer's limit rules it out, whether or not it exists."""

    def __init__(self) -> None:
        super().__init__("problem.forbidden")


class NotSigned(Worded):
    """Evidence is asked for that no checkpoint covers."""


class Unavailable(Worded, Unfinished):
    """It says nothing of what the ledger holds."""


class StoreTrouble(Worded):
    """The store of volumes is away. It is not `Unfinished`, so that nothing takes it for damage."""

    def __init__(self, phrase: str = "problem.store_away") -> None:
        super().__init__(phrase)


class StillFetching(StoreTrouble):
    """The store may be well, but whoever asked can wait no longer. The fetch goes on."""

    def __init__(self) -> None:
        super().__init__("problem.still_fetching")


class NeedsVolumes(Exception):
    """Not an answer: the request must start again, on a thread that may wait for the store."""

    def __init__(self, *, is_brief: bool) -> None:
        self.is_brief = is_brief


class LargeRound(Exception):
    """Not an answer: the request must wait its turn among those that take seconds."""


class NotVerified(RoundproofError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("The round failed its replay, so its figures must not be relied on.")
        self.findings = findings


def in_words(error: RoundproofError, say: Words) -> str:
    """The commands' errors are in English, so other languages get their kind and their place."""
    if isinstance(error, Worded):
        return say(error.phrase, **error.values)
    if say.language == "en":
        return str(error)
    if isinstance(error, VolumeMissing | VolumeDamaged):
        fault = "missing" if isinstance(error, VolumeMissing) else "damaged"
        return say(f"problem.volume_{fault}", file=error.url)
    if isinstance(error, Tampered) and error.pit:
        return say("problem.damaged_entry", pit=error.pit, seq=error.seq)
    if isinstance(error, Tampered):
        return say("problem.damaged")
    return say("problem.bad_request" if isinstance(error, BadInput) else "problem.unfinished")
