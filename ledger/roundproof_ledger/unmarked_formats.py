"""Small JSON documents that have had only one format. They have no `v`, and a later format will."""

from contextlib import suppress

import msgspec

from roundproof_ledger.errors import UnknownVersion


class _Marked(msgspec.Struct):
    v: int = 1


def refuse_newer(text: bytes | str, what: str) -> None:
    """Text that is damaged passes, since its own reader says more about that."""
    with suppress(ValueError, RecursionError):
        if (version := msgspec.json.decode(text, type=_Marked).v) > 1:
            raise UnknownVersion(
                f"{what} has format {version}, and this Roundproof knows 1: upgrade it."
            )
