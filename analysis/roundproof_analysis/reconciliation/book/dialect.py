"""What the user says about a book. Whatever is None is worked out from the file."""

from dataclasses import dataclass
from typing import NamedTuple


class Columns(NamedTuple):
    id: str = "ID"
    player: str = "Player"
    currency: str = "Currency"
    amount: str = "Amount"
    debit: str | None = None
    credit: str | None = None
    type: str | None = None
    status: str | None = None
    reference: str | None = None


class Words(NamedTuple):
    """Values of the status and type columns. They overrule the usual meanings."""

    booked: tuple[str, ...] = ()
    not_booked: tuple[str, ...] = ()
    debits: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Dialect:
    columns: Columns = Columns()  # noqa: RUF009 (a tuple is immutable)
    words: Words = Words()  # noqa: RUF009
    in_minor_units: bool = False
    decimal_mark: str | None = None
    encoding: str | None = None
    sheet: str | None = None
