"""What the API takes and gives, beside the views. The OpenAPI document is made from these."""

from typing import Annotated, Literal

from pydantic import Field

from roundproof_analysis.search.find import Status
from roundproof_analysis.search.summaries import Summary
from roundproof_replay.findings import CheckVerdict, Finding
from roundproof_replay.wording import Language
from roundproof_schemas.fields import Id, Strict, Tolerant
from roundproof_schemas.meters import Figures
from roundproof_schemas.views import Ticker
from roundproof_schemas.wallet import Instruction

LONGEST_LINK_SECONDS = 7 * 24 * 3600

ErrorCode = Literal[
    "bad_request",
    "unauthorized",
    "forbidden",
    "not_found",
    "method_not_allowed",
    "not_verified",
    "not_signed",
    "too_large",
    "unknown_host",
    "too_many_streams",
    "internal",
    "unavailable",
]
STATUS_OF: dict[ErrorCode, int] = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "not_verified": 409,
    "not_signed": 409,
    "too_large": 413,
    "unknown_host": 421,
    "too_many_streams": 429,
    "internal": 500,
    "unavailable": 503,
}


class NoQuery(Strict):
    pass


class PlayerQuery(Strict):
    operator: Id | None = None
    """Only this operator's players. An operator's user may leave it out."""
    player: Id | None = None
    """Only this player."""


class SearchQuery(PlayerQuery):
    pit: Id | None = None
    debit: Id | None = None
    table: Id | None = None
    dealer: Id | None = None
    deck: Id | None = None
    prize: Id | None = None
    """A line such as `p2:full_house` or `aa`, or a whole table such as `p1`."""
    status: Status | None = None
    start: str | None = Field(None, alias="from")
    """A date or time, for the round's opening."""
    to: str | None = None
    """A time that is not included, or a date that is."""
    zone: str | None = None
    """Of `from` and `to`, where they have no offset. UTC unless given."""
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    cursor: Annotated[str, Field(pattern=r"^[0-9TZ:.-]{27}_[0-9]{1,9}$")] | None = None
    """The `next` of the page before, with the same filters."""


class InstructionQuery(Strict):
    from_seq: Annotated[int, Field(ge=1, le=2**53)] = 1
    """The first instruction's own `seq`."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class LinkRequest(Strict):
    player: Id
    operator: Id | None = None
    """An operator's user may leave it out."""
    lang: Language = "en"
    zone: Annotated[str, Field(max_length=64)] = "UTC"
    """Such as `Asia/Macau` or `+08:00`."""
    expires_in: Annotated[int, Field(strict=True, ge=1, le=LONGEST_LINK_SECONDS)] = 3600
    """Seconds."""


class ListedPit(Tolerant):
    pit: str
    as_of: int


class PitList(Tolerant):
    pits: list[ListedPit]


class TickerEvent(Tolerant):
    pit: str
    as_of: int
    progressive_open: bool
    jackpot: Figures | None
    ticker: dict[str, Ticker]
    """By currency."""


class SearchPage(Tolerant):
    as_of: dict[str, int]
    """By pit."""
    rows: list[Summary]
    next: str | None
    """The next page's `cursor`."""


class InstructionPage(Tolerant):
    pit: str
    operator: str
    as_of: int
    instructions: list[Instruction]
    next_seq: int
    """The `from_seq` to ask for next."""
    last_seq: int
    """Of the operator's latest instruction in this pit, or 0."""


class RoundLink(Tolerant):
    url: str
    expires_at: str
    as_of: int


class Problem(Tolerant):
    error: ErrorCode
    message: str
    """For people. It may change."""
    verdict: CheckVerdict | None = None
    """With `findings`, only for `not_verified`."""
    findings: list[Finding] | None = None
