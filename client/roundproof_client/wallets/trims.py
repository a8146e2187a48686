"""Whether a wallet has applied all of its instructions that a trim has deleted."""

from collections.abc import Mapping

from roundproof_client.reader import Trimmed
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import WalletNote
from roundproof_client.wallets.positions import WalletPosition
from roundproof_schemas.display import printable

STREAMS_NAMED = 5


def check_applied(
    topic: Topic,
    notes: Mapping[int, WalletNote],
    latest: Mapping[tuple[str, str], WalletPosition],
    only: str | None,
) -> None:
    """`only` is the wallet's operator, unless it serves them all."""
    missing, location = [], ""
    for note in notes.values():
        for pit, lasts in note.lasts.items():
            for operator, last in lasts.items():
                applied = position.seq if (position := latest.get((pit, operator))) else 0
                if only in (None, operator) and applied < last.seq:
                    missing.append(f"seq {applied + 1} to {last.seq} of {operator} in pit {pit}")
                    location = note.location
    if missing:
        more = len(missing) - STREAMS_NAMED
        named = "; ".join(missing[:STREAMS_NAMED]) + f"; and {more} more" * (more > 0)
        raise Trimmed(
            printable(
                f"{topic.name} is trimmed, and no longer holds instructions that this wallet has "
                f"not applied: {named}. Get them with `roundproof export wallet --ledger "
                f"{location}`, apply each one that is new, store `WalletPosition.exported` of it, "
                "and open a new WalletConsumer."
            )
        )


def was_last_before_the_cut(position: WalletPosition, note: WalletNote) -> bool:
    last = note.lasts.get(position.pit, {}).get(position.operator)
    return last is not None and (last.seq, last.offset) == (position.seq, position.offset)
