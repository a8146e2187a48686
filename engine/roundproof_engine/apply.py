"""Every change to a pit's or a round's state. Nothing here judges an event."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.decision import Decision, Revision
from roundproof_engine.jackpot import Jackpot
from roundproof_engine.pit import Pit
from roundproof_engine.round import FirstClose, Hold, Player, Round, RoundCounts
from roundproof_engine.rule_set import RuleSet
from roundproof_schemas.errors import BrokenInvariant
from roundproof_schemas.events import (
    BetPlaced,
    BettingClosed,
    CardsDealt,
    DecisionMade,
    Event,
    RoundOpened,
)
from roundproof_schemas.instructions import Instruction


class StatedPosition(NamedTuple):
    """What is taken as given, in place of the events that led to it. The rest stays as it is."""

    rule_set: RuleSet | None
    jackpot: Jackpot | None = None
    wallet_seqs: Mapping[str, int] = {}
    counts: RoundCounts | None = None
    """Of a round whose other players are out of sight."""
    first_close: FirstClose | None = None
    controls: ControlSet | None = None


def start_from(pit: Pit, round: Round | None, position: StatedPosition) -> None:
    pit.rule_set = position.rule_set
    pit.controls = position.controls or pit.controls
    pit.jackpot = position.jackpot or pit.jackpot
    pit.wallet_seqs.update(position.wallet_seqs)
    if round and position.counts:
        round.counts = position.counts
    if round and position.first_close:
        round.first_close = position.first_close


def apply(
    pit: Pit, round: Round | None, event: Event, text: bytes, decision: Decision, seq: int
) -> None:
    """`round` is None for an event of the pit itself. `seq` is the event's place in the ledger."""
    code = decision.code
    if decision.verdict == "duplicate" or code == "not_authorised":
        return
    (round or pit).known.setdefault(event.id, (text, code))
    if round is None:
        if event.type == "rules_published" and code is None:
            _adopt(pit, RuleSet(event.rules, seq))
        elif event.type == "controls_published" and code is None:
            pit.controls = ControlSet(event, seq)
        pit.jackpot = decision.jackpot or pit.jackpot
        return
    if type(event) is BetPlaced:
        _bet(round, event, is_accepted=code is None)
    elif code is None:
        _play(pit, round, event)
    if decision.revision:
        _revise(pit, round, decision.revision)
    if decision.instructions:
        _pay(pit, round, decision.instructions)


def _adopt(pit: Pit, rule_set: RuleSet) -> None:
    pit.rule_set = rule_set
    pit.decimals |= {code: each.decimals for code, each in rule_set.rules.currencies.items()}


def _bet(round: Round, event: BetPlaced, *, is_accepted: bool) -> None:
    operator, name, bet, debit = event.operator, event.player, event.bet, event.debit
    round.debits[operator, name, bet, debit] = True
    if not is_accepted:
        return
    if bet == "ante" and (seat := event.seat):
        player = round.players[operator, name] = Player(seat, event.currency)
        round.seats.add(seat)
    else:
        player = round.player((operator, name))
    player.bets[bet] = event.amount, debit
    player.chosen.add(bet)


def _play(pit: Pit, round: Round, event: Event) -> None:
    if type(event) is CardsDealt:
        _deal(round, event)
    elif type(event) is DecisionMade:
        _decline(round, event)
    elif type(event) is RoundOpened:
        round.status, round.table, round.rule_set = "open", event.table, pit.current_rule_set
        round.stakes = round.rule_set.stakes_at(event.table)
    elif type(event) is BettingClosed:
        round.betting_closed = True
    elif event.type == "cards_corrected":
        round.cards = round.cards_with(event.changes)
        round.scanned.update(*round.cards.values())


def _deal(round: Round, event: CardsDealt) -> None:
    place, cards = event.place, event.cards
    round.cards[place] = cards
    round.scanned.update(cards)
    if place == "flop":
        for player in round.players.values():
            player.folded = "flop" not in player.bets  # Whoever is silent has timed out.


def _decline(round: Round, event: DecisionMade) -> None:
    player, bet = round.player((event.operator, event.player)), event.bet
    player.chosen.add(bet)
    short_at_river = bet == "river" and event.action == "no_funds"
    if bet == "flop" or (short_at_river and round.rule_set.rules.no_funds_at_river == "fold"):
        player.folded = True


def _revise(pit: Pit, round: Round, revision: Revision) -> None:
    pit.jackpot = revision.after
    round.status = "voided" if revision.action == "void" else "closed"
    round.revision, round.movement = revision.number, revision.movement
    if revision.number == 1:
        round.first_close = FirstClose(revision.before, revision.bounds)


def _pay(pit: Pit, round: Round, instructions: Sequence[Instruction]) -> None:
    for instruction in instructions:
        pit.wallet_seqs[instruction.operator] = instruction.seq
        if instruction.revision:
            _revise_player(round, instruction)
        elif instruction.kind == "refund":
            _check_sum(instruction, paid=0)
        if instruction.hold:
            _note_hold(round, instruction.hold, instruction)


def _revise_player(round: Round, instruction: Instruction) -> None:
    player = round.player((instruction.operator, instruction.player))
    withheld = round.holds[player.hold].withheld if player.hold else 0
    _check_sum(instruction, paid=player.returned - withheld)
    if player.hold not in (None, instruction.hold):
        raise BrokenInvariant(f"Instruction {instruction.id} drops a hold that was not released.")
    player.returned, player.hold = instruction.returned, instruction.hold or None


def _check_sum(instruction: Instruction, paid: int) -> None:
    if paid + instruction.amount + (instruction.withheld or 0) != instruction.returned:
        raise BrokenInvariant(f"Instruction {instruction.id} does not add up to its return.")


def _note_hold(round: Round, hold_id: str, instruction: Instruction) -> None:
    key, withheld = (instruction.operator, instruction.player), instruction.withheld or 0
    if hold_id == instruction.id:
        floor = instruction.returned - withheld
        round.holds[hold_id] = Hold(key, instruction.currency, floor, withheld)
        return
    hold = round.holds.get(hold_id)
    if hold is None or hold.player != key:
        raise BrokenInvariant(f"Instruction {instruction.id} names a hold that never began.")
    if instruction.revision:
        round.holds[hold_id] = hold._replace(withheld=withheld)
        return
    if hold.resolution or instruction.amount + withheld != hold.withheld:
        raise BrokenInvariant(f"Instruction {instruction.id} does not resolve what was withheld.")
    round.holds[hold_id] = hold._replace(withheld=withheld, resolution=instruction.kind)
    player = round.players.get(key)
    if instruction.kind == "release" and player and player.hold == hold_id:
        player.hold = None
