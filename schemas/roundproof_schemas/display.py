"""Showing users' text and money to people."""

import re
from decimal import Decimal
from unicodedata import east_asian_width

PRIVATE_KEY = re.compile(r"PRIVATE\+(?:KEY|LOCKED)\+\S+")


def printable(text: str) -> str:
    """Control and direction characters become escapes, so text cannot move or hide other text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def width_of(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)


def decimal_of(minor: int, decimals: int) -> Decimal:
    return Decimal(major_units(minor, decimals))


def major_units(minor: int, decimals: int, thousands: str = "") -> str:
    whole, fraction = divmod(abs(minor), 10**decimals)
    text = f"{'-' * (minor < 0)}{whole:,}".replace(",", thousands)
    return f"{text}.{fraction:0{decimals}}" if decimals else text


def money(minor: int, currency: str, decimals: int | None) -> str:
    """A refused bet may be in a currency that the rules do not know."""
    if decimals is None:
        return f"{minor:,} minor units of {currency}"
    return f"{currency} {major_units(minor, decimals, ',')}"


def figure(minor: str, currency: str, decimals: int) -> str:
    """One of the jackpot's figures, with fractions of a minor unit only where it has them."""
    text = money(int(minor.replace(".", "")), currency, decimals + 4)
    return (text[:-4] + text[-4:].rstrip("0")).rstrip(".")
