"""Naming the characters that people cannot see, or take for others."""

import unicodedata

_BLANK_BUT_PRINTABLE = frozenset(
    "\u034f\u115f\u1160\u2800\u3164\uffa0" + "".join(map(chr, range(0xFE00, 0xFE10)))
)
_CONTROLS = {"\t": "TAB", "\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\0": "NULL"}


def is_invisible(char: str) -> bool:
    """An ordinary space is not."""
    return not char.isprintable() or char in _BLANK_BUT_PRINTABLE


def described(char: str) -> str:
    """Such as `an invisible character, U+00A0 NO-BREAK SPACE`."""
    name = f"U+{ord(char):04X} {_CONTROLS.get(char) or unicodedata.name(char, '')}".rstrip()
    return f"an invisible character, {name}" if is_invisible(char) else f"the character {name}"


def odd_character_at(data: bytes, at: int = 0) -> str | None:
    """Describes the character that starts at this byte, if it is no ordinary part of JSON."""
    char = data[at : at + 4].decode(errors="replace")[:1]
    if char in "\r\n\ufffd" or (char.isascii() and char.isprintable()):
        return None
    return described(char)
