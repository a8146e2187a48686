"""A pit's controls: who may sign what, which tables and operators may play, and what is held."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, model_validator

from roundproof_schemas.fields import Id, Strict
from roundproof_schemas.signed.keys import Key, name_of, public_bytes_of

LARGEST_SIGNED_INTEGER = 2**53 - 1

SignedType = Literal[
    "controls_published",
    "rules_published",
    "jackpot_adjusted",
    "round_voided",
    "cards_corrected",
    "player_adjusted",
    "hold_resolved",
    "round_closed",
]
HeldAmount = Annotated[int, Field(strict=True, ge=1, le=LARGEST_SIGNED_INTEGER)]


def counted(least: int, most: int, what: str) -> AfterValidator:
    """pydantic's own limits count only the valid items, and so blame the list for a bad one."""

    def check(items: tuple[object, ...]) -> tuple[object, ...]:
        if not least <= len(items) <= most:
            raise ValueError(f"should hold {least} to {most} {what}, not {len(items)}")
        return items

    return AfterValidator(check)


def _in_upper_case(code: str) -> str:
    if code != code.upper():
        raise ValueError("should be a currency's code in upper case")
    return code


class Officer(Strict):
    key: Key
    may: tuple[SignedType, ...]
    """The types of event that they may sign."""

    @property
    def name(self) -> str:
        return name_of(self.key)


class Controls(Strict):
    officers: Annotated[tuple[Officer, ...], counted(2, 100, "officers")]
    tables: tuple[Id, ...] | None = None
    """Where rounds may open. If it is absent, anywhere."""
    table_keys: dict[Id, Annotated[tuple[Key, ...], counted(1, 4, "keys")]] | None = None
    """By table. If this is present, even empty, every close must be signed."""
    operators: tuple[Id, ...] | None = None
    """Who may play. If it is absent, anyone."""
    hold_from: dict[Annotated[Id, AfterValidator(_in_upper_case)], HeldAmount] | None = None
    """By currency: the least amount that is held, which is 1 for one that is left out.

    If it is absent, no amount is too large.
    """
    progressive_open: StrictBool

    def every_key(self) -> Iterator[str]:
        yield from (officer.key for officer in self.officers)
        for of_a_table in (self.table_keys or {}).values():
            yield from of_a_table

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        names: set[str] = set()
        for officer in self.officers:
            if officer.name.casefold() in names:
                raise ValueError(f"officers: two are named {officer.name}, whatever the case")
            names.add(officer.name.casefold())
        holders: dict[bytes, str] = {}
        for key in self.every_key():
            if (public := public_bytes_of(key)) in holders:
                raise ValueError(f"one key is given twice, as {holders[public]} and {name_of(key)}")
            holders[public] = name_of(key)
        for type in "controls_published", "hold_resolved":
            if sum(type in officer.may for officer in self.officers) < 2:
                raise ValueError(f"officers: at least two must be allowed to sign {type}")
        return self
