"""One round under a limit: its replay, view, report and evidence."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import tzinfo

from roundproof_engine.round import PlayerKey
from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.recorded import opening_in, owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.search.queries import seqs_at
from roundproof_ledger.store.store import Store
from roundproof_replay.rounds.evidence import gather
from roundproof_replay.rounds.replay import Replay, record_of, salvage_of
from roundproof_replay.story.marks import Bearer, bearers_of
from roundproof_replay.story.report import RoundReport, report_on
from roundproof_replay.story.revisions import name_of
from roundproof_replay.trust import NotWitnessed, Trust, newest_checkpoint
from roundproof_replay.view.records import view_of
from roundproof_replay.wording import Words
from roundproof_schemas.entries import LinkedEntry
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.fields import utc_text
from roundproof_schemas.views import RoundView
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.problems import (
    BadRequest,
    Forbidden,
    NotFound,
    NotSigned,
    NotVerified,
)
from roundproof_services.console.visible.coverage import Coverage, coverage_of
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.replays import Replayed, replayed


def may_know_of(store: Store, head: Head, round_id: str, limit: Limit) -> bool:
    """Under a limit, a round exists only if one of the viewer's players has an entry in it."""
    if limit.operator is None:
        return True
    try:
        entries = store.walk_back(head, round_id, store.last_of(head, round_id), "prev")
        return any(map(limit.shows, filter(None, map(owner_of, entries))))
    except VolumeDamaged:  # Nothing says whose it is, and "no such round" might be untrue.
        raise
    except Tampered:  # Its own players should learn of the damage, and the index knows them.
        with suppress(Tampered):
            if opening := store.opening(head.pit, round_id):
                at = utc_text(opening_in(opening).at)
                seqs = seqs_at(store, head.pit, ("operator", limit.operator), at)
                return any(_may_be_of(store, head, seq, round_id) for seq in seqs)
        return False


def _may_be_of(store: Store, head: Head, seq: int, round_id: str) -> bool:
    """The index goes by time, and another table's round may have opened at the same one."""
    try:
        entry = store.entry(head, seq)
    except Tampered:
        return True
    return isinstance(entry, LinkedEntry) and entry.round == round_id


class VisibleRound:
    def __init__(
        self,
        store: Store,
        head: Head,
        round_id: str,
        limit: Limit,
        trust: Trust | None,
        patience: Patience,
    ) -> None:
        self.pit, self.id = head.pit, round_id
        self._store, self._head, self._limit, self._trust = store, head, limit, trust
        self._policy = trust.policy if trust else None
        self._audience = limit if limit.is_set else None
        self._patience = patience
        self._kept: Replayed | None = None
        self._coverage: Coverage | None = None

    def checked(self) -> Replay:
        """The verdict and findings, without the record behind them."""
        return Replay(self.id, self.pit, self._limit.findings(self._replay.findings))

    @property
    def has_unproved_terms(self) -> bool:
        return self._replayed.has_unproved_terms

    def players(self, operator: str | None, player: str | None) -> list[PlayerKey]:
        """Where no id is exactly `player`, it may have outer spaces or be `operator/player`."""
        known = list(filter(self._asked(operator, None).shows, self._replayed.players))
        if player is None:
            return known
        exact = [key for key in known if key[1] == player]
        return exact or [key for key in known if player.strip() in (key[1], name_of(key))]

    def whose(self, operator: str | None, player: str | None) -> tuple[str | None, str | None]:
        """What was asked for, with what the limit adds."""
        asked = self._asked(operator, player)
        return asked.operator, asked.player

    def report(self, players: list[PlayerKey], say: Words, zone: tzinfo) -> RoundReport:
        shown = list(filter(self._limit.shows, players))
        report = report_on(self._replay, say, zone, shown, self._audience)
        report.findings, gap = self._limit.findings(report.findings), self.coverage().gap
        report.unsigned = say(gap) if gap else None
        if gap == "signing.unwitnessed" and report.verdict == "incomplete":
            report.reliance = say("reliance.witnesses")  # No audit is called for.
        return report

    def bearers_of(self, typed: str) -> list[Bearer]:
        """Of a debit, an instruction's id or a case."""
        salvage = salvage_of(self._replay)
        record = salvage.record if salvage else record_of(self._replay)
        with suppress(Tampered):
            return bearers_of(typed, record.events if record else [], self._audience)
        return []

    def coverage(self) -> Coverage:
        if self._coverage is None:
            record = record_of(self._replay)
            with self._briefly_if_recent():
                self._coverage = coverage_of(
                    self._store, self._head, self.id, record, self._limit, self._policy
                )
        return self._coverage

    def view(self, operator: str | None = None, player: str | None = None) -> RoundView:
        asked, record = self._asked(operator, player), record_of(self._replay)
        if record is None or self._replay.findings:
            raise NotVerified(self.checked().findings)
        view = view_of(record, asked.shows)
        if player and not view.players:
            raise self._nothing_of(player)
        return _limited(view, self._limit) if self._limit.is_set else view

    def evidence(self, operator: str | None, player: str | None) -> Iterator[bytes]:
        """Of one player, or of the whole round for a viewer who has no limit."""
        asked = self._asked(operator, player)
        only = (asked.operator, asked.player) if asked.operator and asked.player else None
        self._check_not_in_play()
        if self._limit.is_set and not only:
            raise Forbidden
        if not only and (operator or player):
            raise BadRequest("problem.half_a_name")
        if only and not may_know_of(self._store, self._head, self.id, asked):
            raise self._nothing_of(only[1])
        try:
            checkpoint = newest_checkpoint(self._store, self.pit, self._policy)
        except NotWitnessed:
            raise NotSigned("console.not_yet_witnessed") from None
        if not checkpoint:
            raise NotSigned("console.unsigned")
        too_new = NotSigned(
            "console.not_yet_witnessed" if self._policy else "console.not_yet_signed"
        )
        try:
            gathered = gather(self._store, self._head, self.id, checkpoint, only)
        except Unfinished as error:
            last = self._store.last_of(self._head, self.id) or 0
            if isinstance(error, VolumeMissing) or checkpoint.size >= last:
                raise
            raise too_new from None
        if gathered.left_out:
            raise too_new
        return gathered.chunks

    @property
    def _replayed(self) -> Replayed:
        """Not a `cached_property`, which in Python 3.11 would make all threads take turns."""
        if self._kept is None:
            self._check_not_in_play()
            with self._briefly_if_recent():
                self._kept = replayed(self._store, self._head, self.id, self._trust, self._patience)
        return self._kept

    @property
    def _replay(self) -> Replay:
        return self._replayed.replay

    def _briefly_if_recent(self) -> AbstractContextManager[None]:
        """A round that the file holds needs volumes only for the proofs of its rules."""
        store, head = self._store, self._head
        with suppress(Tampered):
            if (store.opened_in(head, self.id) or 0) > let_go_of(store, self.pit):
                return self._patience.briefly()
        return nullcontext()

    def _check_not_in_play(self) -> None:
        """The cards of a round in play are worth money."""
        if self._limit.is_set and self.id in self._store.open_rounds(self.pit):
            raise Forbidden

    def _asked(self, operator: str | None, player: str | None) -> Limit:
        return Limit(self._limit.operator_for(operator), self._limit.player_for(player))

    def _nothing_of(self, player: str) -> NotFound:
        return NotFound("problem.no_player", round=self.id, player=player)


def _limited(view: RoundView, limit: Limit) -> RoundView:
    """Of a round that is not open, which has nothing to deal."""
    seats = {None, *(each.seat for each in view.players)}
    players = [
        each.model_copy(update={"instructions": list(map(limit.instruction, each.instructions))})
        for each in view.players
    ]
    cards = [place for place in view.cards if place.seat in seats]
    return view.model_copy(update={"cards": cards, "seen_twice": [], "players": players})
