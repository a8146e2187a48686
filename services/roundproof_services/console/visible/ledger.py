"""The way in to everything that a request may read."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from roundproof_analysis.reports import Report, make_report
from roundproof_analysis.search.find import Query, find
from roundproof_analysis.search.paging import Cursor, ResultPage, page_of
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Clock, Period
from roundproof_replay.trust import Trust
from roundproof_schemas.errors import BadInput, RoundproofError, Unfinished
from roundproof_services.console.anomalies import Sighting
from roundproof_services.console.problems import Forbidden, LargeRound, NotFound
from roundproof_services.console.visible.instructions import InstructionIndex
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.pit import VisiblePit
from roundproof_services.console.visible.replays import is_large
from roundproof_services.console.visible.reports import limited_report
from roundproof_services.console.visible.round import VisibleRound, may_know_of


@dataclass(slots=True)
class ServedLedger:
    """The file, and what the console keeps of it between requests."""

    path: Path
    trust: Trust | None = None
    anomalies: Callable[[], list[Sighting]] = list
    instructions: InstructionIndex = field(default_factory=InstructionIndex)

    @contextmanager
    def seen_under(self, limit: Limit, *, may_be_slow: bool = True) -> Iterator["VisibleLedger"]:
        """As it is at one moment, however it grows meanwhile."""
        try:
            with ExitStack() as stack:
                try:
                    store = stack.enter_context(Store.reading(self.path))
                except BadInput as error:  # A file that has gone is no fault of the request.
                    raise Unfinished(str(error)) from error
                yield VisibleLedger(self, store, limit, may_be_slow)
        except RoundproofError as error:
            if (shown := limit.error(error)) is error:
                raise
            raise shown from error

    def prepare(self) -> None:
        """Does now the one piece of work that grows with history, so that no request has to."""
        with Store.reading(self.path) as store:
            self.instructions.load(store)


class VisibleLedger:
    def __init__(self, served: ServedLedger, store: Store, limit: Limit, may_be_slow: bool) -> None:
        self.limit = limit
        self._served = served
        self._store = store
        self._may_be_slow = may_be_slow

    def pits(self) -> list[VisiblePit]:
        return [self.pit(name) for name in self._store.pits()]

    def pit(self, name: str | None) -> VisiblePit:
        if head := self._store.head(name or ""):
            return VisiblePit(self._store, head, self.limit, self._served.instructions)
        raise NotFound(f"There is no pit {name or 'named'} in this ledger.")

    def rounds_named(self, round_id: str, pit: str | None = None) -> list[VisibleRound]:
        store, limit = self._store, self.limit
        # Otherwise a round opened in another pit would put the viewer's own out of sight.
        places = store.pits() if limit.is_set and pit is None else [pit]
        pits = (each for only in places for each in store.pits_with_round(round_id, only))
        heads = list(filter(None, map(store.head, pits)))
        if not self._may_be_slow and any(is_large(store, head, round_id) for head in heads):
            raise LargeRound
        return [
            VisibleRound(store, head, round_id, limit, self._served.trust)
            for head in heads
            if may_know_of(store, head, round_id, limit)
        ]

    def round(self, round_id: str, pit: str | None) -> VisibleRound:
        rounds = self.rounds_named(round_id, pit)
        if not rounds:
            place = f"pit {pit}" if pit else "this ledger"
            raise NotFound(f"There is no round {round_id} in {place}.")
        if rounds[1:]:
            pits = ", ".join(each.pit for each in rounds)
            raise BadInput(f"Round {round_id} is in the pits {pits}: choose one.")
        return rounds[0]

    def search(self, queries: list[Query], after: Cursor | None, size: int) -> ResultPage:
        """The limit applies before the paging, so a cursor says nothing of what it left out."""
        page = page_of(self._store, [self._narrowed(each) for each in queries], after, size)
        return page._replace(rows=[self._row(each) for each in page.rows])

    def oldest(self, query: Query, count: int) -> list[Summary]:
        return [self._row(each) for each in islice(find(self._store, self._narrowed(query)), count)]

    def report(
        self, name: str, period: Period, pit: str | None, operator: str | None, clock: Clock
    ) -> Report:
        if self.limit.player:
            raise Forbidden
        operator = self.limit.operator_for(operator)
        report = make_report(name, self._store, period, pit=pit, operator=operator, clock=clock)
        return limited_report(report, self.limit)

    def anomalies(self) -> list[Sighting] | None:
        """Knowing that a deck lacks a card is an edge at the table, so operators see none."""
        return None if self.limit.is_set else self._served.anomalies()

    def _narrowed(self, query: Query) -> Query:
        operator, player = (
            self.limit.operator_for(query.operator),
            self.limit.player_for(query.player),
        )
        return replace(query, operator=operator, player=player)

    def _row(self, row: Summary) -> Summary:
        return replace(row, players=None) if self.limit.is_set else row
