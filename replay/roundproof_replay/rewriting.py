"""Writing a ledger again from its events, one recorded entry at a time."""

from roundproof_ledger import drafts
from roundproof_ledger.book import Book, Sealed
from roundproof_ledger.seals import (
    WRONG_SHAPE,
    Entry,
    checked_leaf,
    decode_at,
    received_in,
    salt_of,
    secret_in,
)
from roundproof_ledger.store import Store
from roundproof_replay.findings import Finding, differences, mismatch
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.parsing import MAX_EVENT_BYTES, parse_event

_KEPT_OF_MALFORMED = ("text", "base64", "length", "sha256")
_FORWARD_FIELDS = ("partition", "offset", "arrived_ms", "to_pit", "to_partition")


class Rewriter:
    """Takes one recorded entry after another, and says whether it is what the book would write."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.events = 0
        self.owed: list[Sealed] = []
        """Written again and not yet compared, last first."""
        self._book = Book(store)

    def check(self, pit: str, seq: int, data: bytes) -> list[Finding] | None:
        if not self.owed:
            entry = decode_at(data, pit, seq)
            try:
                problem = self._write_again(entry)
            except WRONG_SHAPE:
                problem = "does not have the fields that Roundproof writes"
            if problem:
                self._check_hash(pit, seq, data)
                return [mismatch(entry, problem)]
            self.owed = self._book.take_written()
            self.owed.reverse()
        expected, expected_data = self.owed.pop()
        if data == expected_data:
            return None
        entry = decode_at(data, pit, seq)
        self._check_hash(pit, seq, data)
        return differences(entry, expected) or [mismatch(entry, "is not written as we write it")]

    def _check_hash(self, pit: str, seq: int, data: bytes) -> None:
        head = self.store.head(pit)
        secret = head.secret if head else secret_in(decode_at(data, pit, seq))
        checked_leaf(data, salt_of(secret, seq), pit, seq)

    def _write_again(self, entry: Entry) -> str | None:
        pit, kind = entry["pit"], entry["kind"]
        if entry["seq"] == 1:
            self._book.start_pit(pit, secret_in(entry), entry["source"])
        elif kind == "event":
            return self._decide_again(entry)
        elif kind == "forward" and ":" in pit:
            self._book.record_forward(pit, {name: entry[name] for name in _FORWARD_FIELDS})
        else:
            return f"is of the kind {kind}, and no event caused it"
        return None

    def _decide_again(self, entry: Entry) -> str | None:
        self.events += 1
        text = received_in(entry) or b""
        try:
            if entry.get("length", 0) > MAX_EVENT_BYTES:
                raise MalformedEvent("it is too large")
            event = parse_event(text)
        except MalformedEvent as error:
            # The reason's words come from libraries, and may change with them.
            kept = {name: entry[name] for name in _KEPT_OF_MALFORMED if name in entry}
            reason = entry.get("reason", str(error))
            self._book.record_malformed(entry["pit"], reason, kept | drafts.origin_in(entry))
            return None
        if event.pit != entry["pit"]:
            return f"holds an event of pit {event.pit}"
        self._book.record(event, text, drafts.origin_in(entry))
        return None
