"""Finding where a JSON object ends, without parsing it."""

import re

from roundproof_ledger.files.record import BadRecord, Unended
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.parsing import parse_object

_TO_NEXT_BRACE = re.compile(rb'(?:[^"{}]*+"[^"\\]*+(?:\\.[^"\\]*+)*+")*+[^"{}]*+([{}])', re.DOTALL)


def end_of_object(buffer: bytes, start: int, limit: int) -> int | None:
    at, depth = start + 1, 1
    while depth and (brace := _TO_NEXT_BRACE.match(buffer, at, limit)):
        at = brace.end()
        depth += 1 if brace[1] == b"{" else -1
    return None if depth else at


def why_it_runs_on(start: bytes, place: str, too_large: str | None) -> BadRecord:
    """A lost quote or brace makes an object run on, and the parser can say where.

    `too_large` is given if the object has run to its limit, and not to the end of the file.
    """
    try:
        parse_object(start.decode(errors="ignore").encode() if too_large else start)
    except MalformedEvent as error:
        ran_out = "EOF while" in error.cause
        if not too_large and (ran_out or b"\n" not in start):
            return Unended(str(error), place, start)
        if not ran_out:
            return BadRecord(str(error), place)
    return BadRecord(too_large or "it is not a JSON object", place)
