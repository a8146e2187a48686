"""One pit's events, turned into what the detectors look at."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from roundproof_analysis.anomalies.anomaly import Anomaly, Details, EndedRound, Trigger
from roundproof_analysis.anomalies.bursts import AmendmentBursts, Incidents, TableBursts
from roundproof_analysis.anomalies.lru_dict import LruDict
from roundproof_analysis.anomalies.statistics import Statistics
from roundproof_engine.round import Round
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent, RecordedRound, RuleSets, opening_in
from roundproof_schemas import events
from roundproof_schemas.errors import BrokenInvariant
from roundproof_schemas.fields import utc_text

OPEN_TOO_LONG = timedelta(minutes=10)
OVERTAKEN_BY_ROUNDS = 2
MOST_OPEN_ROUNDS = 5_000
REMEMBERED_ENDED_ROUNDS = 1_000
_LATE = ("too_late", "round_closed")
_AMENDMENTS = (
    events.RoundVoided,
    events.CardsCorrected,
    events.PlayerAdjusted,
    events.JackpotAdjusted,
)


@dataclass
class OpenRound:
    opening: events.RoundOpened
    state: RecordedRound | None
    """None where watching began in the middle of the round, or one of its entries is damaged."""
    incidents: Incidents
    has_mis_scan: bool = False
    is_reported: bool = False


class PitMonitor:
    def __init__(self, pit: str, rule_sets: RuleSets) -> None:
        self.pit = pit
        self.clock: datetime | None = None
        """When the latest event of play happened."""
        self._rule_sets = rule_sets
        self._open: OrderedDict[str, OpenRound] = OrderedDict()
        self._ended: OrderedDict[str, tuple[str, Incidents]] = OrderedDict()
        self._statistics = Statistics()
        self._tables = TableBursts()
        self._approvers: LruDict[str, AmendmentBursts] = LruDict(AmendmentBursts)

    def open(
        self, event: events.RoundOpened, seq: int, state: RecordedRound | None
    ) -> Iterator[Anomaly]:
        self.clock = event.at
        incidents = self._tables.open(event.table, event.round)
        self._open[event.round] = OpenRound(event, state, incidents)
        if len(self._open) > MOST_OPEN_ROUNDS:
            _, oldest = self._open.popitem(last=False)
            if not oldest.is_reported:
                yield self._left_open(oldest, event.at, seq)

    def take(self, recorded: RecordedEvent) -> Iterator[Anomaly]:
        entry = recorded.entry
        if entry.verdict == "refused" and entry.type == "bet_placed" and entry.code in _LATE:
            yield from self._late_bet(recorded)
        if entry.verdict != "accepted" or entry.type in ("decision_made", "hold_resolved"):
            return  # These change no card and no bet, so a round need not hold them.
        if entry.type == "round_opened":
            opening = opening_in(entry)
            state = RecordedRound(self.pit, opening.round, self._rule_sets)
            yield from self.open(opening, entry.seq, state)
        round = self._open.get(entry.round or "")
        if isinstance(recorded.event, _AMENDMENTS):
            yield from self._amended(recorded, round)
        elif entry.type not in events.APPROVED_TYPES:  # A request is dated by its first signer.
            self.clock = recorded.event.at
        if round:
            yield from self._played(recorded, round)

    def left_open(self, now: datetime, seq: int) -> Iterator[Anomaly]:
        """Asked at the ledger's end, so a round that has ended since is no anomaly."""
        for id, round in self._open.items():
            if not round.is_reported and (
                now - round.opening.at > OPEN_TOO_LONG
                or self._tables.rounds_since(round.opening.table, id) >= OVERTAKEN_BY_ROUNDS
            ):
                round.is_reported = True
                yield self._left_open(round, now, seq)

    def give_up(self, round_id: str | None, open_rounds: Callable[[], set[str]]) -> list[str]:
        """On the cards of one round, or of all. Gives those of them that are no longer open."""
        lost = [each for each in self._open if round_id in (None, each)]
        still_open = open_rounds() if lost else set()
        for each in lost:
            self._open[each].state = None
            if each not in still_open:
                del self._open[each]
        return [each for each in lost if each not in still_open]

    def _left_open(self, round: OpenRound, now: datetime, seq: int) -> Anomaly:
        opening = round.opening
        details: Details = {
            "table": opening.table,
            "opened": utc_text(opening.at),
            "minutes": max(0, (now - opening.at) // timedelta(minutes=1)),
        }
        trigger = Trigger(self.pit, utc_text(now), seq)
        return trigger.anomaly("round_left_open", [opening.round], details)

    def _played(self, recorded: RecordedEvent, round: OpenRound) -> Iterator[Anomaly]:
        entry, event = recorded.entry, recorded.event
        if isinstance(event, events.RoundClosed | events.RoundVoided):
            yield from self._end(recorded, round)
        elif round.state:
            try:
                round.state.take(recorded)
            except BrokenInvariant as error:
                raise MisshapenEntry(entry.pit, entry.seq, str(error).rstrip(".")) from None
        if isinstance(event, events.BetPlaced) and event.bet == "ante":
            round.incidents.players += 1
        elif isinstance(event, events.CardsDealt) and entry.warning and not round.has_mis_scan:
            round.has_mis_scan = True
            table = round.opening.table
            yield from self._tables.mis_scan(_trigger(recorded), table, round.incidents)

    def _end(self, recorded: RecordedEvent, round: OpenRound) -> Iterator[Anomaly]:
        opening = round.opening
        del self._open[opening.round]
        self._ended[opening.round] = opening.table, round.incidents
        if len(self._ended) > REMEMBERED_ENDED_ROUNDS:
            self._ended.popitem(last=False)
        if round.state:
            yield from self._statistics.take(_ended_round(recorded, opening, round.state.round))

    def _late_bet(self, recorded: RecordedEvent) -> Iterator[Anomaly]:
        round = self._open.get(id := recorded.entry.round or "")
        if place := (round.opening.table, round.incidents) if round else self._ended.get(id):
            yield from self._tables.late_bet(_trigger(recorded), *place)

    def _amended(self, recorded: RecordedEvent, round: OpenRound | None) -> Iterator[Anomaly]:
        event = recorded.event
        if isinstance(event, events.CardsCorrected) and round and round.has_mis_scan:
            return  # The round could not close without it, and mis-scans have their own anomaly.
        if isinstance(event, events.Approval):
            name = event.approved_by
            bursts = self._approvers[name.strip().casefold()]
            yield from bursts.approve(_trigger(recorded), name, event.at, recorded.entry.round)


def _trigger(recorded: RecordedEvent) -> Trigger:
    return Trigger(recorded.entry.pit, utc_text(recorded.event.at), recorded.entry.seq)


def _ended_round(ending: RecordedEvent, opening: events.RoundOpened, round: Round) -> EndedRound:
    """A voided round's cards still came from the deck, but its side bets paid nothing."""
    cards, trigger = round.cards, _trigger(ending)
    players = round.players.values() if isinstance(ending.event, events.RoundClosed) else ()
    bonus = frozenset(each.seat for each in players if "bonus" in each.bets)
    progressive = frozenset(each.seat for each in players if "progressive" in each.bets)
    needed = {*bonus, *progressive, *(events.STREETS if "river" in cards else ())}
    if (
        round.status != "open"
        or not needed <= cards.keys()
        or (players and round.seen_twice(cards))
    ):
        raise MisshapenEntry(trigger.pit, trigger.seq, "its round cannot end on these cards")
    return EndedRound(
        trigger, round.id, opening.table, opening.deck, cards, round.rule_set, bonus, progressive
    )
