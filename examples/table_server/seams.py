"""What a studio replaces: the players' screens, and the card scanner."""

from typing import NamedTuple, Protocol

from book import Account
from journal import Place

from roundproof.models import PlayerView, RoundView


class Wish(NamedTuple):
    """What a signed-in player asked for. It need not be allowed."""

    round: str
    account: Account
    bet: str
    stake: int | None
    """None turns the bet down."""
    seat: int | None = None


class Players(Protocol):
    def invite(self, view: RoundView) -> None:
        """Betting is open, within `view.stakes`. After a crash, some may have bet already."""

    def ask(self, view: RoundView, player: PlayerView) -> None:
        """This player has `choices`. Show nobody the other seats' cards."""

    def listen(self, seconds: float) -> Wish | None:
        """The next wish, or None if none comes in time."""


class Scanner(Protocol):
    def read(self, round: str, place: Place) -> list[str]:
        """The cards that lie there, written as `Td`, once the dealer has dealt them."""
