"""What a trial would do to wallets and to the jackpot, for its approver to weigh."""

from typing import NamedTuple

from msgspec.structs import asdict

from roundproof_analysis.search.summaries import Summary, of_round, with_player
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import EventEntry, InstructionEntry
from roundproof_schemas.instructions import Instruction
from roundproof_services.amendments.amendments import Answer, Trial
from roundproof_services.amendments.hold_notes import hold_notes
from roundproof_services.amendments.holdings import Holding, holdings_in

Unit = tuple[str, int | None]
"""A currency and its decimals. A refused bet may be in one that the rules do not know."""


class WalletChange(NamedTuple):
    player: str
    unit: Unit
    instruction: Instruction
    returned_before: int
    play: Summary | None
    """For an adjustment: what the player did in the round, if anything."""


class JackpotChange(NamedTuple):
    unit: tuple[str, int]
    figures: list[tuple[str, str, str]]
    """Each one that changes: its name, before and after."""


class Preview(NamedTuple):
    answer: Answer
    type: str
    warning: str | None
    wallets: list[WalletChange]
    jackpots: list[JackpotChange]
    notes: list[str]
    holdings: list[Holding]
    """Of a void."""


def preview_of(store: Store, trial: Trial) -> Preview:
    entry, pit = trial.recorded.entry, trial.pit
    reader = PitReader(store, entry.pit)
    notes = list(hold_notes(reader, trial)) if trial.controls_before else []
    voided = trial.recorded.revision if entry.type == "round_voided" else None
    holdings = holdings_in(store, entry.pit, voided.round) if voided else []
    preview = Preview(trial.answer, entry.type, entry.warning, [], [], notes, holdings)
    for result in trial.recorded.results:
        if isinstance(result, InstructionEntry):
            decimals = pit.decimals.get(result.instruction.currency)
            preview.wallets.append(_wallet_change(reader, result, decimals))
        else:
            before, after = asdict(result.before), asdict(result.after)
            figures = [
                (name, was, after[name]) for name, was in before.items() if was != after[name]
            ]
            base = pit.current_rule_set.rules.base_currency
            preview.jackpots.append(JackpotChange((base, pit.decimals[base]), figures))
    return preview


def _wallet_change(
    reader: PitReader, entry: InstructionEntry, decimals: int | None
) -> WalletChange:
    paid, play = entry.instruction, None
    if paid.kind == "adjustment":
        play = _play_of(reader, entry)
    is_withholding = paid.hold and paid.revision
    before = _returned_before(reader, entry) if is_withholding else paid.returned - paid.amount
    return WalletChange(
        f"{paid.operator}/{paid.player}", (paid.currency, decimals), paid, before, play
    )


def _play_of(reader: PitReader, entry: InstructionEntry) -> Summary:
    store, player = reader.store, (entry.instruction.operator, entry.instruction.player)
    opening = store.opening(reader.pit, entry.round)
    rules = opening.rules if isinstance(opening, EventEntry) else None
    currencies = reader.rule_set_at(rules).rules.currencies if rules else {}
    entries = store.chain(reader.head, entry.round, entry.seq, "prev_player")
    return with_player(of_round(reader.pit, entry.round, []), {}, player, entries, currencies, [])


def _returned_before(reader: PitReader, entry: InstructionEntry) -> int:
    for earlier in reader.store.walk_back(
        reader.head, entry.round, entry.prev_player, "prev_player"
    ):
        if isinstance(earlier, InstructionEntry) and earlier.instruction.revision:
            return earlier.instruction.returned
    return 0
