"""Signing a round's close, for a table's device."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.signing import signed
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.events import Deal
from roundproof_schemas.parsing import EventLike, event_bytes, parse_event, parse_object
from roundproof_schemas.signed.keys import LOCKED, PRIVATE, public_bytes_of


class SigningKey:
    """A private key from `roundproof keygen`. Load it once: a passphrase is slow on purpose."""

    def __init__(self, path: str | PathLike[str], *, passphrase: str | None = None) -> None:
        file = Path(path)
        if PRIVATE in str(file) or LOCKED in str(file):  # "Cannot be read" would quote it.
            raise BadInput("SigningKey takes the path of a private key's file, not its text.")
        self._signer = Signer.load(file, lambda _: passphrase) if passphrase else Signer.load(file)
        try:
            public_bytes_of(self.verifier)  # Now, and not when a round is waiting to close.
        except ValueError as error:
            raise BadInput(f"The key in {file} cannot sign events: it {error}.") from None

    def __repr__(self) -> str:
        return f"<SigningKey of {self.verifier}>"

    @property
    def verifier(self) -> str:
        """What the pit's controls must list."""
        return str(self._signer.verifier)


def sign_close(
    close: EventLike, key: SigningKey, *, origin: str, deals: Iterable[Deal | EventLike]
) -> bytes:
    """A `round_closed` as version 2, to publish as it is. The same arguments give the same bytes.

    `deals` is every place that has cards, as the table itself saw them. Whole `cards_dealt` events
    will do. Raises `MalformedEvent` if no pit could take the result.
    """
    fields = parse_object(event_bytes(close))
    if fields.get("type") != "round_closed":
        raise MalformedEvent("should be round_closed", "type")
    fields.pop("signatures", None)
    fields |= {"v": 2, "origin": origin, "deals": [_deal_in(each) for each in deals]}
    text = signed(event_bytes(fields), [key._signer])
    parse_event(text)
    return text


def _deal_in(dealt: Deal | EventLike) -> dict[str, Any]:
    try:
        fields = parse_object(event_bytes(dict(dealt) if isinstance(dealt, Deal) else dealt))
    except MalformedEvent:
        cause = "each should be a `cards_dealt` event, or its `to`, `seat` and `cards`"
        raise MalformedEvent(cause, "deals") from None
    return {name: fields[name] for name in Deal.model_fields if fields.get(name) is not None}
