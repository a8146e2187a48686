"""Reading TOML, which may have been pasted from a web page or a chat."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roundproof_ledger.files.text import read_small
from roundproof_schemas.characters import described, is_invisible
from roundproof_schemas.errors import BadInput

MAX_TOML_BYTES = 1 << 20
_ZERO_WIDTH = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_STRING_COMMENT_OR_OTHER = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+'|#[^\n]*+'''
    r"|(?P<other>[^\x00-\x7f])",
    re.DOTALL,
)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_small(path, MAX_TOML_BYTES), path)


def parse_toml(text: str, path: Path, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Not with tomlkit, which is slower to load and puts a doubled key on the wrong line."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _STRING_COMMENT_OR_OTHER.sub(_as_it_looks, text)
    try:
        return tomllib.loads(text, parse_float=parse_float)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not TOML: {error}{_hint(text, str(error))}.") from None


def _as_it_looks(match: re.Match[str]) -> str:
    """Outside strings, TOML allows no such character, so no valid file changes its meaning."""
    char = match["other"]
    if char and unicodedata.category(char) == "Zs":
        return " "
    return "" if char and char in _ZERO_WIDTH else match[0]


def _hint(text: str, message: str) -> str:
    place = re.search(r"at line (\d+), column (\d+)", message)
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    char = rest[:1]
    is_odd = char not in "\t" and (is_invisible(char) or not char.isascii())
    return f"; there it has {described(char)}" if is_odd else ""
