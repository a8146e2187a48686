"""A pit under controls. Its events are signed here, from the manual, without the product's code."""

from base64 import b64encode
from hashlib import sha256

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.play import APPROVAL, Game, deal

ORIGIN = "casino.example/live"
APPROVED_TYPES = [
    "controls_published",
    "rules_published",
    "jackpot_adjusted",
    "round_voided",
    "cards_corrected",
    "player_adjusted",
    "hold_resolved",
]
EVERYTHING = [*APPROVED_TYPES, "round_closed"]


def _private(who):
    """`kim#new` is another key with the name kim."""
    return Ed25519PrivateKey.from_private_bytes(sha256(who.encode()).digest())


def key_text(name, public):
    key = b"\1" + public
    key_id = sha256(name.encode() + b"\n" + key).hexdigest()[:8]
    return f"{name}+{key_id}+{b64encode(key).decode()}"


def key(who):
    return key_text(who.partition("#")[0], _private(who).public_key().public_bytes_raw())


def key_file(folder, who):
    name, key_id, _ = key(who).split("+", 2)
    seed = b64encode(b"\1" + sha256(who.encode()).digest()).decode()
    path = folder / f"{who.replace('/', '-')}.key"
    path.write_text(f"PRIVATE+KEY+{name}+{key_id}+{seed}\n")
    return path


def message(event):
    fields = {name: value for name, value in event.items() if name != "signatures"}
    return b"roundproof-event-v2\n" + rfc8785.dumps(fields)


def sign(event, *signers):
    signatures = [
        {"key": key(who), "sig": b64encode(_private(who).sign(message(event))).decode()}
        for who in signers
    ]
    return event | {"signatures": signatures}


def officers(*names, may=EVERYTHING):
    return [{"key": key(who), "may": may} for who in names]


def controls(**settings):
    return {"officers": officers("kim", "lee", "ana"), "progressive_open": True} | settings


class Controlled(Game):
    """Approvals are signed by whom they name, and closes by `table-1` where tables have keys.

    `by=[...]` gives other signers, and `by=[]` sends version 1.
    """

    def __init__(self, pit="main", publish=True, rules=None, *, at_once=True, **settings):
        self.under = 0
        super().__init__(pit, publish, **rules or {})
        if at_once:
            assert self.control(**settings).said == "accepted"

    def control(self, by=None, **settings):
        by = by or ["kim", "lee", *([] if self.under else [ORIGIN])]
        return self.send("controls_published", controls=controls(**settings), by=by, **APPROVAL)

    def draft(self, type, by=None, **fields):
        event = super().draft(type, **fields)
        if by is None and self.under and type in APPROVED_TYPES:
            by = dict.fromkeys([event["requested_by"], event["approved_by"]])
        if by is None and type == "round_closed" and self._tables_have_keys():
            by = ["table-1"]
        if not by:
            return event
        added = {"deals": self.deals()} if type == "round_closed" else {"under": self.under}
        return sign({"origin": ORIGIN} | added | event | {"v": 2}, *by)

    def again(self, event):
        result = super().again(event)
        self.under += event["type"] == "controls_published" and result.said == "accepted"
        return result

    def deals(self):
        round = self.rounds.get((self.pit, self.round))
        return (
            [deal(place, " ".join(cards)) for place, cards in round.cards.items()] if round else []
        )

    def resolve(self, instruction, action="release", **fields):
        """The hold that this instruction names, for what it withholds."""
        hold = {name: instruction[name] for name in ("round", "operator", "player", "hold")}
        hold |= {"action": action, "amount": instruction["withheld"]}
        return self.send("hold_resolved", **hold | APPROVAL | fields)

    def _tables_have_keys(self):
        return self.under and self.pits[self.pit].controls.controls.table_keys is not None


def reviewed(pit="main"):
    """Closes are signed. Wins of USD 50 are held, and a straight takes a tenth of the meter.

    r0 is from before the controls. r1's hold was released, r2's forfeited, and r3's waits. So does
    that of a refund in r4, which is still open. An unsigned adjustment of r1 was refused.
    """
    game = Controlled(pit, rules={"progressive__p1_bp": {"straight": 1000}}, at_once=False)
    game.play(round="r0")
    game.control(table_keys={"T1": [key("table-1")]}, hold_from={"USD": 5000})
    won = [game.play("8h Td", round=f"r{n}", progressive=100).paid[0] for n in (1, 2, 3)]
    game.resolve(won[0])
    game.resolve(won[1], "forfeit")
    game.adjust(50_000_000, round="r1", by=[])
    game.open("r4")
    game.ante(amount=200_000)
    return game
