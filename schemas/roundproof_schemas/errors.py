"""The errors that a user can meet. Each is one clear sentence and carries its exit status."""


class RoundproofError(Exception):
    """Base of every error that Roundproof raises on purpose."""

    exit_status = 3


class BadInput(RoundproofError):
    """A file, an argument or a setting is wrong. Trying again unchanged will not help."""

    exit_status = 2


class Unfinished(RoundproofError):
    """The work could not finish: a broker is away, a file is locked, evidence is incomplete."""

    exit_status = 3


class Unsafe(Unfinished):
    """Going on could lose or double money. The message names the remedy."""


class Tampered(RoundproofError):
    """Stored entries are not what was hashed."""

    exit_status = 1

    def __init__(self, pit: str | None, seq: int | None, problem: str, *difference: str) -> None:
        """`difference` is a field's name, its recorded value and its recomputed one."""
        super().__init__(problem if pit is None else f"Entry {seq} of pit {pit} {problem}.")
        self.pit = pit
        self.seq = seq
        self.problem = problem
        self.difference = difference


class MalformedEvent(BadInput):
    """Bytes that are not an event. `field` is the path of the field at fault, if there is one."""

    hint = ""
    """The end of the message, where that names a likely mistake."""

    def __init__(self, cause: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {cause}" if field else cause)
        self.cause = cause
        self.field = field


class MalformedSignedEvent(MalformedEvent):
    """It is meant as version 2, of which a pit without controls can only say that it is not 1."""


class BrokenInvariant(RoundproofError):
    """A money invariant failed. This is a bug in Roundproof, and nothing may be committed."""
