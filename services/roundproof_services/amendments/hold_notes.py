"""What an approver must know of a round's holds, which the change itself does not show."""

from collections.abc import Iterator

from roundproof_analysis.controls.holds import (
    HoldView,
    MeterShare,
    find_hold,
    holds_of_round,
    meter_share_in,
)
from roundproof_engine.jackpot import SCALE
from roundproof_engine.pit import Pit
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_schemas.display import money
from roundproof_schemas.entries import InstructionEntry
from roundproof_services.amendments.amendments import Trial


def hold_notes(reader: PitReader, trial: Trial) -> Iterator[str]:
    recorded, pit = trial.recorded, trial.pit
    event, seq = recorded.event, recorded.entry.seq
    if event.type == "player_adjusted":
        for each in holds_of_round(reader, event.round):
            if (each.latest.operator, each.latest.player) == (event.operator, event.player):
                yield _beside_an_adjustment(each)
    elif event.type == "hold_resolved":
        if trial.replay_before:
            warning = "" if trial.replay_before == "verified" else "WARNING: "
            yield f"{warning}The round's replay verdict is {trial.replay_before}."
        hold = find_hold(reader, event.hold)
        if hold and not hold.is_of_a_win and event.action == "release":
            yield from _about_a_refund(reader, hold)
        share = meter_share_in(reader, hold, seq) if hold else None
        if hold and share and event.action == "forfeit" and recorded.results:
            yield _giving_back(pit, share, hold.amount)
    elif recorded.revision:
        for each in holds_of_round(reader, recorded.revision.round):
            if each.status == "forfeited" and (share := meter_share_in(reader, each, seq)):
                yield (
                    f"WARNING: hold {each.row.id} forfeited a meter share of "
                    f"{_in_base(pit, share.base)}. This takes that share back by itself, so a "
                    "jackpot adjustment that gave it back would now count twice: reverse it."
                )


def _about_a_refund(reader: PitReader, hold: HoldView) -> Iterator[str]:
    """A bet that was made up replays as `verified` too."""
    begun = reader.entry_at(hold.row.begun)
    if isinstance(begun, InstructionEntry):
        refund = begun.instruction
        yield (
            f"WARNING: this is no win, but the refund of a refused bet ({refund.reason}), which "
            f"anyone could have published. Ask {refund.operator} whether its debit "
            f"{refund.lines[0].debit} took that amount."
        )


def _beside_an_adjustment(hold: HoldView) -> str:
    amount = money(hold.amount, hold.latest.currency, hold.decimals)
    states = {
        "waiting": f"withholds {amount}. This does not resolve it, so a release would pay as well",
        "empty": "withholds nothing now",
        "released": f"was released, and paid {amount}",
        "forfeited": f"was forfeited, and keeps {amount}",
    }
    return f"WARNING: the player's hold {hold.row.id} in this round {states[hold.status]}."


def _giving_back(pit: Pit, share: MeterShare, forfeited: int) -> str:
    amount = share.base * min(forfeited, share.converted) // share.converted
    ceiling = pit.bounds.ceiling
    room = amount if ceiling is None else (ceiling * SCALE - pit.jackpot.meter) // SCALE
    to_meter = min(amount, room)
    reserve = f" --reserve {amount - to_meter}" if amount > to_meter else ""
    return (
        f"Of this, {_in_base(pit, amount)} came from the meter, and a forfeit does not put it "
        f"back. To give it back to the players: roundproof jackpot-adjust --pit {pit.id} --meter "
        f"{to_meter}{reserve}"
    )


def _in_base(pit: Pit, amount: int) -> str:
    base = pit.current_rule_set.rules.base_currency
    return money(amount, base, pit.decimals[base])
