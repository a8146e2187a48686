"""What a pit's tables share: rules, controls, the jackpot and the numbering of instructions."""

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.jackpot import Bounds, Jackpot
from roundproof_engine.round import Known
from roundproof_engine.rule_set import RuleSet
from roundproof_schemas.errors import BrokenInvariant


class Pit:
    __slots__ = ("controls", "decimals", "id", "jackpot", "known", "rule_set", "wallet_seqs")

    def __init__(self, id: str) -> None:
        self.id = id
        self.rule_set: RuleSet | None = None
        self.controls: ControlSet | None = None
        self.decimals: dict[str, int] = {}
        """Of every currency that the pit has ever had."""
        self.jackpot = Jackpot()
        self.wallet_seqs: dict[str, int] = {}
        """The last instruction's `seq`, by operator."""
        self.known: Known = {}
        """The events that have no round."""

    @property
    def current_rule_set(self) -> RuleSet:
        if self.rule_set is None:
            raise BrokenInvariant(f"Pit {self.id} is being played without rules.")
        return self.rule_set

    @property
    def current_controls(self) -> ControlSet:
        if self.controls is None:
            raise BrokenInvariant(f"Pit {self.id} is being judged by engine 2 without controls.")
        return self.controls

    @property
    def bounds(self) -> Bounds:
        return self.current_rule_set.bounds
