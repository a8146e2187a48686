"""Saying which topic a value is from, when the wrong one was saved."""

from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.parsing import parse_object

EVENT, ENTRY = "an event, as in the events topic", "a ledger entry, as in the ledger topic"
_BY_FIELDS = {
    ENTRY: {"seq", "kind", "hash"},
    "a wallet instruction, as in the wallet topic": {"seq", "kind", "lines"},
    "a jackpot's figures, as in the meters topic": {"meter", "contributed", "awarded"},
    "an operator's statement, which only `reconcile` reads": {"format", "operator", "grace"},
    EVENT: {"id", "type", "at"},
}


def kind_of(value: bytes) -> str | None:
    try:
        names = parse_object(value).keys()
    except MalformedEvent:
        return None
    return next((kind for kind, fields in _BY_FIELDS.items() if fields <= names), None)
