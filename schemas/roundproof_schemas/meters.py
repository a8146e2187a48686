"""The jackpot's figures as they are written down."""

from typing import Annotated

from pydantic import Field

from roundproof_schemas.fields import Tolerant

Figure = Annotated[str, Field(pattern=r"^-?[0-9]+\.[0-9]{4}$")]
"""Minor units of the base currency, to four decimal places."""


class Figures(Tolerant):
    """Always: contributed + house = awarded + meter + reserve."""

    meter: Figure
    reserve: Figure
    contributed: Figure
    house: Figure
    awarded: Figure


class Meter(Figures):
    """A pit's latest figures, as of entry `seq` of its ledger."""

    v: int
    pit: str
    seq: int
    currency: str
    decimals: int
    open_rounds: int
