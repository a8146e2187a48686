"""The words of stories and pages. Each language has its files in `words`, with the same keys."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from roundproof_schemas.display import money

Language = Literal["en", "zh"]


class Words:
    def __init__(self, language: Language = "en") -> None:
        self.language = language
        self._phrases = phrases(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return self._phrases[key].format_map(values)

    def money(self, minor: int, currency: str, decimals: int | None) -> str:
        """A refused bet may be in a currency that the rules do not know."""
        if decimals is None:
            return self("money.minor_units", minor=minor, currency=currency)
        return money(minor, currency, decimals)


@cache
def phrases(language: Language) -> dict[str, str]:
    found: dict[str, str] = {}
    for file in files(__package__).joinpath("words").iterdir():
        if file.name.startswith(f"{language}."):
            for name, section in tomllib.loads(file.read_text(encoding="utf-8")).items():
                found |= {f"{name}.{key}": phrase for key, phrase in section.items()}
    return found
