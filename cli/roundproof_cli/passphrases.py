"""A key's passphrase comes from the environment, a file or the terminal. It is never a flag."""

import os
import warnings
from getpass import GetPassWarning, getpass
from pathlib import Path

from roundproof_ledger.files.text import read_small
from roundproof_ledger.proofs.checkpoints import checked_origin
from roundproof_ledger.proofs.keys import MAX_KEY_FILE_BYTES, Signer
from roundproof_schemas.display import printable
from roundproof_schemas.errors import BadInput

VARIABLE = "ROUNDPROOF_KEY_PASSPHRASE"


def load_key(path: Path, origin: str | None = None) -> Signer:
    """`origin` is for the checkpoints that it signs."""
    origin = None if origin is None else checked_origin(origin)
    signer = Signer.load(path, lambda _: _given() or _typed(f"Passphrase for {path}: "))
    signer.origin = origin
    return signer


def new_passphrase() -> str:
    if given := _given():
        return given
    passphrase = _typed("New passphrase: ")
    if not passphrase or _typed("The same again: ") != passphrase:
        raise BadInput("The passphrase was empty, or the two differed. No key was made.")
    return passphrase


def _given() -> str | None:
    if file := os.environ.get(f"{VARIABLE}_FILE"):
        try:
            return read_small(Path(file), MAX_KEY_FILE_BYTES).rstrip("\r\n")
        except BadInput as error:  # It may have been set to the passphrase itself.
            cause = str(error).removeprefix(str(Path(file)))
            raise BadInput(f"The file that {VARIABLE}_FILE names{cause}") from None
    return os.environ.get(VARIABLE)


def _typed(prompt: str) -> str:
    with warnings.catch_warnings(action="error", category=GetPassWarning):
        try:
            return getpass(printable(prompt))
        except (GetPassWarning, EOFError):
            raise BadInput(
                f"A passphrase is needed, and none could be typed. Set {VARIABLE}_FILE to a file "
                f"that holds it, or set {VARIABLE}."
            ) from None
