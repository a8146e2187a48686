"""Who stands behind an approval or a close, judged by the controls that its entry names.

This goes by the signatures and never by the recorded verdict, so a page that has not decided the
event again still cannot show a typed name as a signature.
"""

from typing import Literal, NamedTuple

from roundproof_engine.controls import authority
from roundproof_engine.controls.control_set import ControlSet
from roundproof_ledger.recorded import ControlSets, RecordedEvent
from roundproof_replay.wording import Words
from roundproof_schemas.events import Approval, Event
from roundproof_schemas.signed.events import SignedRoundClosed
from roundproof_schemas.signed.keys import name_of

Authority = Literal["officers", "table", "typed_names", "nobody"]


class Signers(NamedTuple):
    """Only keys that count. Of a close, they are those that signed its cards."""

    authority: Authority
    officers: tuple[str, ...] = ()
    """Where the authority is `nobody`, they were too few, or not the ones named."""
    table_key: str | None = None

    @property
    def names(self) -> list[str]:
        return [name_of(key) for key in self.officers]


def is_signable(recorded: RecordedEvent) -> bool:
    """A repeat is known by its content alone, so whatever signatures it has mean nothing."""
    return recorded.entry.type in authority.SIGNED_TYPES and recorded.entry.verdict != "duplicate"


def signers_of(
    recorded: RecordedEvent, control_sets: ControlSets, table: str | None = None
) -> Signers:
    """A close needs its round's `table`."""
    entry, event = recorded.entry, recorded.event
    controls = control_sets(entry.controls) if entry.controls else None
    if event.type == "round_closed":
        return _of_close(controls, table, event)
    if entry.engine == 1:
        return Signers("typed_names")
    is_approved = not any(authority.lacking(controls, event))
    return Signers("officers" if is_approved else "nobody", _officers(controls, event))


def in_words(signers: Signers, event: Event, say: Words) -> str:
    """What was typed comes last, so that it cannot pass for what is said of the signatures."""
    officers = say("signed.separator").join(signers.names)
    key = _short(signers.table_key or "")
    phrase = "too_few" if signers.authority == "nobody" and officers else signers.authority
    if not isinstance(event, Approval):
        return say(f"cards_signed.{phrase}", officers=officers, key=key)
    typed = "event.claim" if signers.authority == "nobody" else "event.approval"
    return f"{say(f'signed.{phrase}', officers=officers)} {say(typed, **dict(event))}"


def _of_close(controls: ControlSet | None, table: str | None, close: Event) -> Signers:
    if controls is None or not isinstance(close, SignedRoundClosed) or close.deals is None:
        return Signers("nobody")
    officers = _officers(controls, close)
    if key := authority.table_key_that_signed(controls, table, close):
        return Signers("table", officers, key)
    return Signers("officers" if len(officers) >= 2 else "nobody", officers)


def _officers(controls: ControlSet | None, event: Event) -> tuple[str, ...]:
    names = authority.officers_who_signed(controls, event)
    return tuple(each.key for each in authority.officers_for(controls, event) if each.name in names)


def _short(key: str) -> str:
    """With its id, since a table's next key may have the same name."""
    return "+".join(key.split("+")[:2])
