"""What a list says of a round that cannot be read. Only the index is left to say whose it is."""

from contextlib import suppress

from roundproof_analysis.search.query import OF_A_PLAYER, Query
from roundproof_analysis.search.rows import Row
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.search.queries import round_claimed_by, seqs_at
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import EventEntry, LinkedEntry
from roundproof_schemas.errors import RoundproofError, Tampered, Unfinished

DAMAGE: tuple[type[RoundproofError], ...] = Tampered, Unfinished


def marked(pit: str, round_id: str | None, at: str, damage: RoundproofError) -> Row:
    return Row(Summary(pit, round_id, at, "damaged"), damage=damage)


def readable_head(store: Store, pit: str) -> Head:
    """A search needs no jackpot, so damage to the latest close must not hide every other round."""
    with suppress(*DAMAGE):
        if head := store.head(pit):
            return head
    if head := store.head_without_jackpot(pit):
        return head
    raise DamagedIndex("pits", pit)


def table_around_damage(store: Store, head: Head, round_id: str) -> list[LinkedEntry]:
    """A table's entries are found from the round's last, which is mostly one player's instruction.

    If that is damaged, the player's entry before it leads to the same ones.
    """
    try:
        return store.table_entries(head, round_id)
    except DAMAGE:
        last = store.last_of(head, round_id) or 0
        before = store.entry(head, last - 1) if last > 1 else None
        if isinstance(before, LinkedEntry) and before.round == round_id and owner_of(before):
            cause = before if isinstance(before, EventEntry) else store.entry(head, before.cause)
            if isinstance(cause, EventEntry) and cause.seq + cause.caused == last:
                return store.chain(head, round_id, before.prev_table, "prev_table")
        raise


def round_at(store: Store, pit: str, at: str, seq: int) -> str | None:
    """By the entry's own word or, failing that, as the only round that opened at its time."""
    if claimed := round_claimed_by(store, pit, seq):
        return claimed
    openings = seqs_at(store, pit, ("round", ""), at)
    return round_claimed_by(store, pit, openings[0]) if len(openings) == 1 else None


def may_answer(store: Store, row: Summary, query: Query) -> bool:
    """Whether the index has something of each filter under the time of this unreadable round."""
    is_open = row.round in store.open_rounds(row.pit)
    if query.round and row.round not in (None, query.round):
        return False
    if query.status in ("open", "closed") and is_open != (query.status == "open"):
        return False
    names = ["table", "dealer", "deck"]
    if not is_open or query.status in OF_A_PLAYER:  # Bets are indexed when their round ends.
        names += ["operator", "player", "debit"]
    if query.status not in ("open", "closed"):
        names.append("status")
    terms = ((name, word) for name in names if (word := getattr(query, name)))
    return row.opened == NO_TIME or all(seqs_at(store, row.pit, each, row.opened) for each in terms)
