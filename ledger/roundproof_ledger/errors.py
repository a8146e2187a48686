"""What can be wrong with a ledger, or with the file that holds it."""

from roundproof_schemas.errors import BadInput, RoundproofError, Tampered, Unfinished


class UnknownVersion(Unfinished):
    """Written by a newer Roundproof."""


class NewerEntry(UnknownVersion):
    """It says that it is. Only its place and its hash tell it from a stranger's record."""

    def __init__(self, message: str, pit: str, seq: int, *, is_hashed_as_ours: bool) -> None:
        super().__init__(message)
        self.pit = pit
        self.seq = seq
        self.is_hashed_as_ours = is_hashed_as_ours


class MisshapenEntry(Tampered):
    """Whoever holds a ledger can hash anything, so even a sealed entry may not be one of ours."""

    def __init__(self, pit: str, seq: int, cause: str, data: bytes = b"") -> None:
        super().__init__(pit, seq, f"is not as Roundproof writes one: {cause}")
        self.data = data


class ResultsMissing(Unfinished):
    def __init__(self, pit: str, size: int) -> None:
        super().__init__(
            f"Pit {pit} ends at entry {size}, before all the results of its last event."
        )
        self.place = pit, size


class NotLedger(BadInput):
    """It is some other kind of file."""


class NotSqlite(NotLedger):
    """It may still be an export."""


class DamagedFile(Unfinished):
    """It cannot be read."""


class DamagedIndex(Tampered):
    """SQLite reads it, but what it gives does not follow from the entries."""

    def __init__(self, table: str, pit: str | None = None) -> None:
        of_pit = f" of pit {pit}" if pit else ""
        super().__init__(None, None, f"The ledger file's index `{table}`{of_pit} is damaged.")


class NotFetched(Tampered):
    """It is in volumes, and its reader may not wait. Where that is not expected, it is damage."""

    def __init__(self, pit: str, seq: int) -> None:
        super().__init__(pit, seq, "is missing")
        self.place = pit, seq


class FileChanged(Unfinished):
    """What was read may be a mix of old and new pages. Reading it again can succeed."""


class VolumeTrouble(RoundproofError):
    """The fault is in a location of volumes, not in the local file that refers to it."""


class StoreAway(VolumeTrouble, Unfinished):
    """It did not answer, or refused. Nothing is known of what it holds."""


class NoVolumes(BadInput):
    def __init__(self, url: str) -> None:
        super().__init__(f"There are no volumes at {url}.")
        self.url = url


class VolumeMissing(VolumeTrouble, Unfinished):
    def __init__(self, url: str) -> None:
        super().__init__(f"{url} is missing.")
        self.url = url


class VolumeDamaged(VolumeTrouble, Tampered):
    def __init__(self, url: str, problem: str) -> None:
        super().__init__(None, None, f"{url} {problem}.")
        self.url = url


class OtherHistory(VolumeDamaged):
    """The volume and the file are each sound, and they differ."""

    def __init__(self, url: str) -> None:
        super().__init__(url, "is of another history than the local file")


class UntrustedVolume(VolumeTrouble, Unfinished):
    def __init__(self, url: str, signer: str) -> None:
        super().__init__(f"{url} is signed by {signer}, which is not a key that --trust gives.")
