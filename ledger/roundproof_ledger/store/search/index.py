"""The search index: which entries to find under which words. It follows from the entries alone.

Every bet ends in an instruction, so instructions carry the players and debits. Only the bets of
rounds that are still open are in none, and those rounds are few enough to read.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from roundproof_ledger.recorded import opening_in
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    InstructionEntry,
    JackpotEntry,
    MalformedEntry,
    RevisionEntry,
)
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.fields import Instant, utc_text
from roundproof_schemas.parsing import parse_object

Row = tuple[str, str, str, str, int]
"""The pit, a field, its value, the round's time, and the entry's `seq`."""

CASE = "case:"
"""Starts the id of an amendment that was made with a command."""
NO_TIME = "2000-01-01T00:00:00.000000Z"
_INSTANT: TypeAdapter[datetime] = TypeAdapter(Instant)
_STATUS_OF_KIND = {"refund": "refused", "adjustment": "amended"}
_REMEMBERED_ROUNDS = 20_000


class Indexer:
    """A round's time is when it opened, so that everything about it is found together."""

    def __init__(self, opening_of: Callable[[str, str], Entry | None]) -> None:
        self.rows: list[Row] = []
        self._opening_of = opening_of
        self._times: dict[tuple[str, str], str] = {}

    def take(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if type(entry) is EventEntry:
                if entry.type == "round_opened" and entry.verdict == "accepted":
                    self._opened(entry)
                elif entry.id.startswith(CASE):
                    self.rows.append((entry.pit, "case", entry.id, NO_TIME, entry.seq))
            elif type(entry) is InstructionEntry:
                self._instruction(entry)
            elif isinstance(entry, JackpotEntry | RevisionEntry):
                self._figures(entry)
            elif isinstance(entry, MalformedEntry):
                self._malformed(entry)

    def _figures(self, entry: JackpotEntry | RevisionEntry) -> None:
        """These are listed in the ledger's own order, so they are filed under no time."""
        pit, seq = entry.pit, entry.seq
        self.rows.append((pit, "figures", "", NO_TIME, seq))
        if isinstance(entry, JackpotEntry) or entry.before.awarded != entry.after.awarded:
            self.rows.append((pit, "jackpot", "", NO_TIME, seq))
        if isinstance(entry, JackpotEntry):
            if entry.rules == entry.cause:
                self.rows.append((pit, "rules", "", NO_TIME, entry.cause))
        elif entry.revision > 1 or entry.action == "void":
            status = "voided" if entry.action == "void" else "amended"
            self.rows.append((pit, "status", status, self._time(pit, entry.round), seq))

    def _opened(self, entry: EventEntry) -> None:
        event = opening_in(entry)
        at = self._remember(entry.pit, event.round, utc_text(event.at))
        words = {"round": "", "table": event.table, "dealer": event.dealer, "deck": event.deck}
        pit, seq = entry.pit, entry.seq
        self.rows += [
            (pit, name, word, at, seq) for name, word in words.items() if word is not None
        ]

    def _instruction(self, entry: InstructionEntry) -> None:
        pit, seq, instruction = entry.pit, entry.seq, entry.instruction
        at = self._time(pit, entry.round) if instruction.table else instruction.at
        add = self.rows.append
        add((pit, "player", instruction.player, at, seq))
        add((pit, "operator", instruction.operator, at, seq))
        if status := _STATUS_OF_KIND.get(instruction.kind):
            add((pit, "status", status, at, seq))
        if instruction.hold == instruction.id:
            add((pit, "status", "held", at, seq))
        debits = set()
        for line in instruction.lines:
            if instruction.revision <= 1 and line.debit not in debits:
                debits.add(line.debit)
                add((pit, "debit", line.debit, at, seq))
            if line.prize is not None:
                add((pit, "prize", line.prize, at, seq))

    def _malformed(self, entry: MalformedEntry) -> None:
        fields = readable_in(entry)
        if "debit" in fields or "player" in fields:
            words = [*((name, fields.get(name)) for name in ("player", "operator", "debit"))]
            words.append(("status", "refused"))
            place = fields["at"], entry.seq
            self.rows += [(entry.pit, name, word, *place) for name, word in words if word]

    def _time(self, pit: str, round_id: str) -> str:
        if at := self._times.get((pit, round_id)):
            return at
        opening = self._opening_of(pit, round_id)
        at = utc_text(opening_in(opening).at) if opening else NO_TIME
        return self._remember(pit, round_id, at)

    def _remember(self, pit: str, round_id: str, at: str) -> str:
        if len(self._times) > _REMEMBERED_ROUNDS:
            self._times.clear()
        self._times[pit, round_id] = at
        return at


def readable_in(malformed: MalformedEntry) -> dict[str, str]:
    """Whatever a malformed record says of itself, with a time that can be sorted."""
    fields: dict[str, Any] = {}
    with suppress(MalformedEvent):
        fields = parse_object((malformed.text or "").encode())
    at = NO_TIME
    with suppress(ValueError):
        at = utc_text(_INSTANT.validate_python(fields.get("at")))
    return dict(_plain(fields)) | {"at": at}


def _plain(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if type(value) in (str, int, float) and len(str(value)) <= 128:
            yield name, str(value)
