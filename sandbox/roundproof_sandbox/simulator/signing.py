"""A pit under controls, as its officers and its tables' devices sign for it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.codec import encode
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.proofs.signing import signed
from roundproof_sandbox.simulator.insecure_keys import OFFICERS, ROOT, device_of, signer, verifier
from roundproof_sandbox.simulator.table import OPERATORS, Fields
from roundproof_schemas.events import APPROVED_TYPES, round_of
from roundproof_schemas.instructions import Instruction
from roundproof_schemas.signed.controls import SignedType

Action = Literal["release", "forfeit"]

MAX_TABLES = 500
"""Their keys must fit in one event."""
_APPROVAL = {"requested_by": OFFICERS[0], "approved_by": OFFICERS[1]}
_REASONS = {"release": "the video agrees", "forfeit": "the video shows collusion"}


class Published(NamedTuple):
    text: bytes
    holds: list[Instruction]
    """Those of its instructions that name a hold."""


def first_controls(
    pit: str, at: datetime, tables: Sequence[str], rule_set: RuleSet, held_from: int
) -> Fields:
    """Its id has no seed in it, so to a pit that has had another run it is a duplicate."""
    currencies = rule_set.rules.currencies
    controls = {
        "officers": [{"key": verifier(name), "may": get_args(SignedType)} for name in OFFICERS],
        "tables": tables,
        "table_keys": {table: [verifier(device_of(table))] for table in tables},
        "operators": OPERATORS,
        "hold_from": {code: rule_set.converted(held_from, code) for code in currencies},
        "progressive_open": True,
    }
    stamp = {"v": 2, "id": "controls", "type": "controls_published", "pit": pit, "at": at}
    return stamp | {"controls": controls, "reason": "simulation"}


def resolution(held: Instruction, action: Action, at: datetime) -> bytes:
    """`held` is the latest instruction that names the hold."""
    stamp = {"v": 2, "id": f"review-{held.hold}", "type": "hold_resolved", "pit": held.pit}
    place = {"at": at, "round": held.round, "operator": held.operator, "player": held.player}
    finding = {"hold": held.hold, "action": action, "amount": held.withheld}
    return _approved(stamp | place | finding | {"reason": _REASONS[action]})


class SignedPit:
    """Only the engine knows what is withheld, so one follows the play, a round for each table."""

    def __init__(self, pit: str) -> None:
        self._pit = Pit(pit)
        self._rounds: dict[str, Round] = {}
        self._round_at: dict[str, str] = {}
        self._events = 0

    def publish(self, fields: Fields) -> Published:
        if fields["type"] == "round_opened":
            self._open(fields["table"], fields["round"])
        if fields["type"] == "round_closed":
            text = _closed(fields, self._rounds[fields["round"]])
        else:
            text = _approved(fields) if fields["type"] in APPROVED_TYPES else encode(fields)
        return Published(text, [each for each in self._settle(text) if each.hold])

    def _open(self, table: str, round_id: str) -> None:
        if (previous := self._round_at.get(table, "")) != round_id:
            self._rounds.pop(previous, None)
            self._round_at[table], self._rounds[round_id] = round_id, Round(round_id)

    def _settle(self, text: bytes) -> Sequence[Instruction]:
        engine = ENGINES[2]
        event = engine.parse(text)
        round = self._rounds.get(round_of(event) or "")
        decision = engine.decide(self._pit, round, event, text, engine.parse)
        self._events += 1
        engine.apply(self._pit, round, event, text, decision, self._events)
        return decision.instructions


def _approved(fields: Fields) -> bytes:
    is_first = fields["type"] == "controls_published"
    names = [*_APPROVAL.values(), ROOT] if is_first else _APPROVAL.values()
    added = {"v": 2, "origin": ROOT, "under": 0 if is_first else 1}
    return signed(encode(fields | _APPROVAL | added), map(signer, names))


def _closed(fields: Fields, round: Round) -> bytes:
    deals = [
        ({"to": "seat", "seat": place} if isinstance(place, int) else {"to": place})
        | {"cards": cards}
        for place, cards in round.cards.items()
    ]
    added = {"v": 2, "origin": ROOT, "deals": deals}
    return signed(encode(fields | added), [signer(device_of(round.table or ""))])
