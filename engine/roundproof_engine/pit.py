"""What a pit's tables share: the rules, the jackpot and the numbering of wallet instructions."""

from roundproof_engine.jackpot import Bounds, Jackpot
from roundproof_engine.round import Known
from roundproof_engine.terms import Terms
from roundproof_schemas.errors import BrokenInvariant


class Pit:
    __slots__ = ("decimals", "id", "jackpot", "known", "terms", "wallet_seq")

    def __init__(self, id: str) -> None:
        self.id = id
        self.terms: Terms | None = None
        self.decimals: dict[str, int] = {}
        """Of every currency that the pit has ever had."""
        self.jackpot = Jackpot()
        self.wallet_seq: dict[str, int] = {}
        """The last instruction's `seq`, by operator."""
        self.known: Known = {}
        """The events that have no round."""

    def adopt(self, terms: Terms) -> None:
        self.terms = terms
        self.decimals |= {code: each.decimals for code, each in terms.rules.currencies.items()}

    @property
    def current_terms(self) -> Terms:
        if self.terms is None:
            raise BrokenInvariant(f"Pit {self.id} is being played without rules.")
        return self.terms

    @property
    def bounds(self) -> Bounds:
        return Bounds.of(self.current_terms.rules.progressive)
