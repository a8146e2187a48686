"""Whose players, and whose reasons, a viewer may see."""

from dataclasses import dataclass

from roundproof_engine.round import PlayerKey
from roundproof_replay.findings import Finding, verdict_of
from roundproof_schemas.errors import BadInput, RoundproofError
from roundproof_schemas.wallet import Instruction
from roundproof_services.console.problems import Forbidden, NotVerified, Unavailable, Worded

_ASK_THE_STUDIO = "The studio can see the details."


@dataclass(frozen=True, slots=True)
class Limit:
    """To one operator's players, to one of those, or to nobody in particular."""

    operator: str | None = None
    player: str | None = None

    @property
    def is_set(self) -> bool:
        return self.operator is not None

    def shows(self, key: PlayerKey) -> bool:
        return self.operator in (None, key[0]) and self.player in (None, key[1])

    def shows_reason(self, about: PlayerKey | None) -> bool:
        """A reason is free text. One for a whole round or pit may name anybody's player."""
        return not self.is_set or (self.player is None and about is not None and self.shows(about))

    def operator_for(self, asked: str | None) -> str | None:
        return _within(self.operator, asked)

    def player_for(self, asked: str | None) -> str | None:
        return _within(self.player, asked)

    def instruction(self, paid: Instruction) -> Instruction:
        """A refund's reason is only its code. A revision's is that of the whole round."""
        about = None if paid.revision else (paid.operator, paid.player)
        if paid.kind == "refund" or self.shows_reason(about):
            return paid
        return paid.model_copy(update={"reason": None})

    def findings(self, found: list[Finding]) -> list[Finding]:
        """Their words and values may quote another operator's entry."""
        if not (self.is_set and found):
            return found
        return [Finding(verdict_of(found), f"A check of this round failed. {_ASK_THE_STUDIO}")]

    def error(self, error: RoundproofError) -> RoundproofError:
        """An error about the ledger may quote it. One about the request quotes only that."""
        if not self.is_set or isinstance(error, BadInput | Worded | NotVerified):
            return error
        return Unavailable("problem.ask_the_studio")


def _within(limit: str | None, asked: str | None) -> str | None:
    if limit and asked not in (None, limit):
        raise Forbidden
    return limit or asked
