"""A round's view, built up from its entries as they were recorded. Nothing is decided again."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from msgspec import to_builtins

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.poker.showdown import Showdown, showdowns
from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import RecordedEvent, RecordedRound, RuleSets
from roundproof_replay.view import table
from roundproof_replay.view.results import result_of, totals_of
from roundproof_schemas import wallet
from roundproof_schemas.entries import RevisionEntry
from roundproof_schemas.events import BETS, STREETS, BetPlaced, Event, RoundOpened
from roundproof_schemas.instructions import Instruction
from roundproof_schemas.views import (
    BestHand,
    LineResult,
    Out,
    PlacedBet,
    PlayerView,
    RefusedBet,
    RoundView,
)

VIEW_VERSION = 1
Shown = Callable[[PlayerKey], bool]


class RoundViewer:
    def __init__(self, pit: str, round_id: str, rule_sets: RuleSets) -> None:
        self.state = RecordedRound(pit, round_id, rule_sets)
        self.opening: RoundOpened | None = None
        self.timed_out: list[PlayerKey] = []
        """Those whom the last event found silent."""
        self._outs: dict[PlayerKey, Out] = {}
        self._refused: defaultdict[PlayerKey, list[RefusedBet]] = defaultdict(list)
        self._instructions: defaultdict[PlayerKey, list[Instruction]] = defaultdict(list)
        self._revision: RevisionEntry | None = None
        self._showdowns: dict[int, Showdown] = {}

    def take(self, recorded: RecordedEvent, *, shows_all: bool = True) -> None:
        """Without `shows_all`, a player's choice may have been left out, so none is silent."""
        entry, round = recorded.entry, self.state.round
        accepted = recorded.event if entry.verdict == "accepted" else None
        self.timed_out = self._silent_at(accepted) if accepted and shows_all else []
        self.state.take(recorded)
        if accepted:
            self._note(accepted)
        if revision := recorded.revision:
            self._revision, is_closed = revision, round.status == "closed"
            rules = round.rule_set.rules
            self._showdowns = showdowns(rules, round.cards, round.seats) if is_closed else {}
        for each in recorded.instructions:
            self._instructions[each.operator, each.player].append(each)
            if entry.code and isinstance(bet := recorded.event, BetPlaced):
                placed = {"bet": bet.bet, "stake": bet.amount, "debit": bet.debit}
                refused = RefusedBet(**placed, currency=bet.currency, code=entry.code)
                self._refused[each.operator, each.player].append(refused)

    def view(
        self, as_of: int, controls: ControlSet | None, shown: Shown = lambda _: True
    ) -> RoundView:
        """`controls` are those in force now. `shown` says which players the reader may see."""
        round, opening = self.state.round, self.opening
        to_deal, seen_twice = table.places_to_deal(round), round.seen_twice(round.cards)
        hand_at = cache(partial(table.hand_at, round))  # Thousands may share a seat.
        is_progressive_open = controls is None or controls.controls.progressive_open
        keys = filter(shown, dict.fromkeys([*round.players, *self._instructions]))
        return RoundView(
            v=VIEW_VERSION,
            pit=self.state.pit.id,
            round=round.id,
            as_of=as_of,
            status=round.status,
            revision=round.revision,
            table=round.table,
            opened_at=opening.at if opening else None,
            rules=round.rule_set.seq if opening else None,
            window=table.window_of(round),
            stakes=table.limits_of(round.rule_set.rules, round.stakes) if opening else {},
            cards=[table.place_view(*each) for each in round.cards.items()],
            to_deal=list(map(table.place_view, to_deal)),
            seen_twice=seen_twice,
            can_close=round.status == "open" and not (to_deal or seen_twice),
            dealer_hand=hand_at("dealer"),
            players=[self._player(key, hand_at, is_progressive_open) for key in keys],
        )

    def results_of(self, key: PlayerKey) -> list[LineResult]:
        round, revision = self.state.round, self._revision
        paid = next(
            (each for each in reversed(self._instructions.get(key, ())) if each.revision), None
        )
        if revision is None or paid is None or paid.revision != revision.revision:
            return []
        player = round.players[key]
        context = round.rule_set.rules, revision, player, self._showdowns.get(player.seat)
        return [result_of(*context, line) for line in paid.lines]

    def _player(
        self, key: PlayerKey, hand_at: Callable[[int], BestHand | None], is_progressive_open: bool
    ) -> PlayerView:
        round, instructions = self.state.round, self._instructions.get(key, [])
        player = round.players.get(key)
        bets = player.bets if player else {}
        holds = [round.holds[each.id] for each in instructions if each.hold == each.id]
        return PlayerView(
            operator=key[0],
            player=key[1],
            seat=player.seat if player else None,
            currency=player.currency if player else None,
            bets=[
                PlacedBet(bet=bet, stake=bets[bet][0], debit=bets[bet][1])
                for bet in BETS
                if bet in bets
            ],
            refused=self._refused.get(key, []),
            choices=table.choices_of(round, player, is_progressive_open=is_progressive_open)
            if player
            else [],
            out=self._outs.get(key),
            hand=hand_at(player.seat) if player else None,
            results=self.results_of(key),
            instructions=[wallet.Instruction(**to_builtins(each)) for each in instructions],
            totals=totals_of(player, instructions, holds),
        )

    def _silent_at(self, event: Event) -> list[PlayerKey]:
        if event.type != "cards_dealt" or event.to not in STREETS:
            return []
        players = self.state.round.players.items()
        return [key for key, player in players if not (player.folded or event.to in player.chosen)]

    def _note(self, accepted: Event) -> None:
        if accepted.type == "round_opened":
            self.opening = accepted
        elif accepted.type == "cards_dealt" and accepted.to == "flop":
            self._outs |= dict.fromkeys(self.timed_out, "timeout")
        elif accepted.type == "decision_made":
            key = accepted.operator, accepted.player
            if self.state.round.player(key).folded:
                self._outs[key] = "no_funds" if accepted.action == "no_funds" else "fold"
