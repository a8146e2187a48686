"""One operator's debit in two rounds. The wallet took the stake once, and each round can pay it.

The engine sees one round at a time, so it cannot refuse this. Every debit that has been read is
kept in a temporary file. For entries that are never read, the ledger's search index stands in.
"""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import json

from roundproof_analysis.anomalies.anomaly import Anomaly, Details, Trigger
from roundproof_analysis.anomalies.lru_dict import LruDict
from roundproof_analysis.debit_search import debit_in
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store.database import plain_errors
from roundproof_ledger.store.search.queries import entries_with_debit
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.large import LargeDict
from roundproof_schemas.entries import InstructionEntry
from roundproof_schemas.fields import utc_text

_FILE = "A temporary file"


class Use(NamedTuple):
    pit: str
    round: str
    at: datetime = datetime(1970, 1, 1, tzinfo=UTC)
    """One from the search index counts as earlier than any that is read."""
    seq: int = 0
    is_watched: bool = True
    """Otherwise it is never the use that is reported."""

    def is_in_round_of(self, other: "Use") -> bool:
        return self.round == other.round and self.pit == other.pit


class Unread(NamedTuple):
    """The entries that nobody will show to `Debits`: of each pit, those up to a `seq`."""

    store: Store
    until: Mapping[str, int]

    def uses(self, operator: str, debit: str) -> Iterator[Use]:
        """The index says only where to look. The entry, which is checked, says the rest."""
        for pit, seq in entries_with_debit(self.store, operator, debit) if self.until else ():
            if seq <= self.until.get(pit, 0) and (head := self.store.head(pit)):
                entry = self.store.entry(head, seq)
                if isinstance(entry, InstructionEntry):
                    paid = entry.instruction
                    if paid.operator == operator and debit in [each.debit for each in paid.lines]:
                        yield Use(pit, entry.round)


class Debits:
    def __init__(self) -> None:
        self._seen = LargeDict()
        """The first use of each debit, and a mark for each round that has been named for one."""
        self._latest: LruDict[tuple[str, str, str], list[Anomaly]] = LruDict(list)

    def close(self) -> None:
        self._seen.close()

    def take(self, recorded: RecordedEvent, unread: Unread) -> Iterator[Anomaly]:
        if bet := debit_in(recorded):
            use = Use(recorded.entry.pit, bet.round, bet.at, recorded.entry.seq)
            yield from self.take_use(bet.operator, bet.debit, use, unread)

    def take_use(self, operator: str, debit: str, use: Use, unread: Unread) -> Iterator[Anomaly]:
        if (reuse := self._reuse((operator, debit), use, unread)) and reuse[0].is_watched:
            yield from self._report(operator, debit, *reuse)

    def _reuse(self, debit: tuple[str, str], use: Use, unread: Unread) -> tuple[Use, Use] | None:
        """The use to report, and the other one."""
        # Asked first, so that nothing is noted if volumes cannot be reached.
        first = next((old for old in unread.uses(*debit) if not old.is_in_round_of(use)), None)
        if self._add(debit, use):
            if first is None:
                return None
            self._put(debit, first)
        else:
            first = self._first(debit)
            if first.pit != use.pit and use.at < first.at:  # Pits are read one after the other.
                first, use = use, first
                self._put(debit, first)
        is_news = not use.is_in_round_of(first) and self._add((*debit, use.pit, use.round), use)
        return (use, first) if is_news else None

    def _report(self, operator: str, debit: str, use: Use, other: Use) -> Iterator[Anomaly]:
        """A counter that starts again reuses every debit, so a round's are reported together."""
        latest = self._latest[use.pit, use.round, operator]
        if latest and latest[0].has_room:
            anomaly = latest[0]
            anomaly.details = {**anomaly.details, "debits": int(anomaly.details["debits"]) + 1}
            anomaly.phrase = "debits_reused"
            return
        details: Details = {
            "operator": operator,
            "debit": debit,
            "debits": 1,
            "other_pit": other.pit,
            "other_round": other.round,
        }
        trigger = Trigger(use.pit, utc_text(use.at), use.seq)
        latest[:] = [trigger.anomaly("debit_reused", [use.round], details)]
        yield latest[0]

    def _add(self, key: tuple[str, ...], use: Use) -> bool:
        with plain_errors(_FILE):
            return self._seen.add(key, json.encode(use).decode())

    def _put(self, debit: tuple[str, str], first: Use) -> None:
        with plain_errors(_FILE):
            self._seen.put(debit, json.encode(first).decode())

    def _first(self, debit: tuple[str, str]) -> Use:
        with plain_errors(_FILE):
            return json.decode(self._seen.get(debit) or "", type=Use)
