"""The way in to everything that a request may read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from roundproof_analysis.search.damage import readable_head
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_replay.trust import NotWitnessed, Signed, Trust
from roundproof_schemas.errors import BadInput, RoundproofError, Unfinished
from roundproof_services.archiver.freshness import Freshness, freshness_of
from roundproof_services.console.alarms.watch import AlarmBoard
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.opening.place import LedgerPlace, SealedUntil
from roundproof_services.console.opening.target import Target
from roundproof_services.console.problems import BadRequest, LargeRound, NotFound
from roundproof_services.console.visible.instruction_ids import InstructionIds
from roundproof_services.console.visible.instructions import InstructionIndex
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.pit import VisiblePit
from roundproof_services.console.visible.replays import is_large
from roundproof_services.console.visible.reports import VisibleReports
from roundproof_services.console.visible.round import VisibleRound, may_know_of
from roundproof_services.console.visible.searches import VisibleSearches

NAMED_FAULTS = 5


class Banner(NamedTuple):
    """What every page says at its top."""

    alarms: int | None
    """None for a viewer who sees no alarms."""
    are_all_alarms_known: bool
    archive: Freshness | None
    location: SealedUntil | None


@dataclass(slots=True)
class ServedLedger:
    """The ledger, and what the console keeps of it between requests."""

    place: LedgerPlace
    trust: Trust | None = None
    alarms: Callable[[], AlarmBoard] = AlarmBoard
    is_archive: bool = False
    instructions: InstructionIndex = field(default_factory=InstructionIndex)
    instruction_ids: InstructionIds = field(init=False)

    def __post_init__(self) -> None:
        self.instruction_ids = InstructionIds(self.place)

    @contextmanager
    def seen_under(
        self, limit: Limit, patience: Patience | None = None, *, may_be_slow: bool = True
    ) -> Iterator["VisibleLedger"]:
        """As it is at one moment, however it grows meanwhile."""
        patience = patience or Patience()
        try:
            with ExitStack() as stack:
                try:
                    store = stack.enter_context(self.place.reading(patience))
                except BadInput as error:  # A file that has gone is no fault of the request.
                    raise Unfinished(str(error)) from error
                yield VisibleLedger(self, store, limit, patience, may_be_slow)
        except RoundproofError as error:
            if (shown := limit.error(error)) is error:
                raise
            raise shown from error

    def alarms_under(self, limit: Limit) -> AlarmBoard | None:
        """Knowing that a deck lacks a card is an edge at the table, so operators see none."""
        return None if limit.is_set else self.alarms()

    def banner(self, limit: Limit) -> Banner:
        """It does not open the ledger, so even a page that says why that failed has one."""
        archive = freshness_of(self.place.path) if self.is_archive else None
        location = self.place.sealed_until()
        if (board := self.alarms_under(limit)) is None:
            return Banner(None, True, archive, location)
        return Banner(board.count, board.is_whole, archive, location)

    def prepare(self) -> None:
        """Does now the work that grows with history, so that no request has to."""
        self.instruction_ids.build_in_background()
        with self.place.reading() as store:
            self.instructions.load(store)


class VisibleLedger:
    def __init__(
        self,
        served: ServedLedger,
        store: Store,
        limit: Limit,
        patience: Patience,
        may_be_slow: bool,
    ) -> None:
        self.limit = limit
        self.searches = VisibleSearches(store, limit, served.instruction_ids)
        self.reports = VisibleReports(store, limit)
        self._served = served
        self._store = store
        self._patience = patience
        self._may_be_slow = may_be_slow

    @property
    def is_still_fetching(self) -> bool:
        return self._patience.has_run_out

    def volume_faults(self) -> Sequence[RoundproofError]:
        """Each names a file that this request could not use, which no operator may learn."""
        return [] if self.limit.is_set else list(self._patience.faults.values())[:NAMED_FAULTS]

    def target(self) -> Target | None:
        """An operator's user is no officer, and need not know where the ledger lies."""
        return None if self.limit.is_set else Target.of(self._served.place, self._store)

    def version(self) -> object:
        """It changes whenever an entry, a checkpoint or an alarm does."""
        board, notes = self.alarms(), [self._store.note(pit) for pit in self.pit_names()]
        return self._store.sizes(), notes, board and board.version

    @property
    def has_policy(self) -> bool:
        return bool(self._served.trust and self._served.trust.policy)

    def witnessed(self, pit: str) -> Signed | None:
        """The newest checkpoint with its quorum. Raises `Tampered` if it is of other entries."""
        if trust := self._served.trust:
            with suppress(NotWitnessed):
                signed = trust.signed_for(self._store, pit)[-1]
                signed.checkpoint.check_root(Tree(self._store, pit), self._store.size_of(pit))
                return signed
        return None

    def pit_names(self) -> list[str]:
        return self._store.pits()

    def pits(self) -> list[VisiblePit]:
        return [self.pit(name) for name in self.pit_names()]

    def pit(self, name: str | None) -> VisiblePit:
        if name and self._store.head_without_jackpot(name):
            head = readable_head(self._store, name)
            return VisiblePit(self._store, head, self.limit, self._served.instructions)
        missing = NotFound("problem.no_such_pit" if name else "problem.no_pit_named", pit=name)
        raise missing.offering([each for each in self.pit_names() if ":" not in each])

    def rounds_named(self, round_id: str, pit: str | None = None) -> list[VisibleRound]:
        store, limit = self._store, self.limit
        # Otherwise a round opened in another pit would put the viewer's own out of sight.
        places = store.pits() if limit.is_set and pit is None else [pit]
        pits = (each for only in places for each in store.pits_with_round(round_id, only))
        heads = [readable_head(store, each) for each in pits]
        if not self._may_be_slow and any(is_large(store, head, round_id) for head in heads):
            raise LargeRound
        return [
            VisibleRound(store, head, round_id, limit, self._served.trust, self._patience)
            for head in heads
            if may_know_of(store, head, round_id, limit)
        ]

    def round(self, round_id: str, pit: str | None) -> VisibleRound:
        rounds = self.rounds_named(round_id, pit)
        if not rounds:
            phrase = "problem.no_round_in_pit" if pit else "problem.no_round"
            elsewhere = [each.pit for each in self.rounds_named(round_id)] if pit else []
            raise NotFound(phrase, round=round_id, pit=pit).offering(elsewhere)
        if rounds[1:]:
            pits = [each.pit for each in rounds]
            raise BadRequest("problem.which_pit", round=round_id).offering(pits)
        return rounds[0]

    def alarms(self) -> AlarmBoard | None:
        return self._served.alarms_under(self.limit)
