"""Evidence as a ledger's holder could make it: of any entries, and signed with the real key."""

import json
from base64 import b64encode
from hashlib import blake2s, sha256
from itertools import zip_longest

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.cases import settled
from tests.support.controls import key
from tests.support.forgery import exported

SIGNER = "audit.example"
KEY = key(SIGNER)


def _base64(raw):
    return b64encode(raw).decode()


def signed_note(text, signer=SIGNER):
    private = Ed25519PrivateKey.from_private_bytes(sha256(signer.encode()).digest())
    name, key_id, _ = key(signer).split("+", 2)
    signature = bytes.fromhex(key_id) + private.sign(text.encode())
    return f"{text}\n\u2014 {name} {_base64(signature)}\n"


def owner(entry):
    """The operator and the player to whom an honest entry belongs, or None."""
    if "prev_player" not in entry:
        return None
    fields = entry.get("instruction") or json.loads(entry["text"])
    return str(fields["operator"]), str(fields["player"])


class Holder:
    """Has one pit's ledger, and the key. `bodies` are the entries without their hashes."""

    def __init__(self, bodies, honest):
        self.bodies, self.entries = bodies, honest
        secret = bytes.fromhex(honest[0]["secret"])
        self._salts = [blake2s(n.to_bytes(8), key=secret).digest() for n in range(len(bodies) + 1)]
        salted = zip(self._salts[1:], bodies, strict=True)
        self._levels = [[sha256(b"\0" + salt + body).digest() for salt, body in salted]]
        while len(level := self._levels[-1]) > 1:
            pairs = zip_longest(level[::2], level[1::2])
            self._levels.append([sha256(b"\1" + a + b).digest() if b else a for a, b in pairs])
        self.pit, root = honest[0]["pit"], _base64(level[0])
        self.note = signed_note(f"roundproof/{self.pit}\n{len(bodies)}\n{root}\n")

    @classmethod
    def of(cls, folder, events, name="night"):
        lines = exported(settled(folder, events, name))
        return cls([line[:-75] for line in lines], [json.loads(line) for line in lines])

    def rewritten(self, seq, entry):
        """With other fields, or other text, in place of one entry."""
        if not isinstance(entry, str):
            fields = {name: value for name, value in entry.items() if name != "hash"}
            entry = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
        body = entry.encode()[:-1]
        return Holder([*self.bodies[: seq - 1], body, *self.bodies[seq:]], self.entries)

    def subjects(self):
        """Each round, whole and for each of its players."""
        found = {}
        for entry in self.entries:
            if round := entry.get("round"):
                found |= {(round, None): 1, (round, owner(entry)): 1}
        return list(found)

    def seqs(self, round, player=None):
        ours = [each for each in self.entries if each.get("round") == round]
        return [each["seq"] for each in ours if not player or owner(each) in (None, player)]

    def evidence(self, round, player=None, seqs=None):
        seqs = seqs or self.seqs(round, player)
        events = [each for seq in seqs if (each := self.entries[seq - 1])["kind"] == "event"]
        named = {
            name: [self._item(seq) for seq in sorted({it[name] for it in events if it.get(name)})]
            for name in ("rules", "controls")
        }
        return {
            "format": "roundproof-evidence",
            "v": 2 if named["controls"] else 1,
            "pit": self.pit,
            "round": round,
            "player": player and {"operator": player[0], "player": player[1]},
            "last": seqs[-1],
            "checkpoint": self.note,
            **(named if named["controls"] else {"rules": named["rules"]}),
            "entries": [self._item(seq) for seq in seqs],
        }

    def _item(self, seq):
        siblings = [(level, (seq - 1) >> up ^ 1) for up, level in enumerate(self._levels)]
        leaf = self._levels[0][seq - 1].hex()
        return {
            "seq": seq,
            "text": f'{self.bodies[seq - 1].decode()},"hash":"{leaf}"}}',
            "salt": _base64(self._salts[seq]),
            "proof": [_base64(level[at]) for level, at in siblings if at < len(level)],
        }
