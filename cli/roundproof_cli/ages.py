"""An age, as --keep takes one."""

import re
from datetime import timedelta

from roundproof_schemas.errors import BadInput

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def age_in(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,8})([smhdw])", text)):
        raise BadInput(f"--keep takes a number with s, m, h, d or w, such as 7d, and not {text!r}.")
    return timedelta(seconds=int(match[1]) * SECONDS_IN[match[2]])
