"""Checkpoints, keys and policies: sound, mistaken and forged. They are signed from the manual."""

from base64 import b64decode, b64encode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.controls import ORIGIN as ROOT_NAME
from tests.support.controls import key, key_text
from tests.support.witnesses import ORIGIN, SEEN_AT, Cosigner
from tests.verifier.agreement.odd_records import damaged

NORTH, SOUTH, EAST = WITNESSES = [Cosigner(name) for name in ("north", "south", "east")]


def root_of(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + root_of(leaves[:half]) + root_of(leaves[half:])).digest()


def _private(who):
    return Ed25519PrivateKey.from_private_bytes(sha256(who.encode()).digest())


def _key_as(name, who="audit"):
    return key_text(name, _private(who).public_key().public_bytes_raw())


def _signature(text, name, who="audit"):
    key_id = bytes.fromhex(_key_as(name, who).split("+")[1])
    return f"— {name} {b64encode(key_id + _private(who).sign(text.encode())).decode()}\n"


class Vouching:
    """Draws the flags of one audit. Each choice is usually the sound one."""

    def __init__(self, random, leaves, folder):
        """`leaves` has each pit's."""
        self.random, self.leaves, self.folder = random, leaves, folder

    def flags(self):
        random, flags = self.random, []
        has_policy = random.random() < 0.6
        pits = [pit for pit in self.leaves if ":" not in pit]
        for number, pit in enumerate(self.usually(pits, [], pits[1:], pits * 2, [*pits, "ghost"])):
            flags += "--checkpoint", self.file(f"{number}.note", self.note(pit, has_policy))
        if has_policy:
            flags += "--policy", self.file("policy", self.policy(pits))
        if random.random() < (0.5 if has_policy else 0.97):
            flags += "--trust", self.keys("trust", key("audit"))
        if random.random() < 0.2:
            flags += "--root", self.keys("root", random.choice([key(ROOT_NAME), key("kim")]))
        if random.random() < 0.3:
            flags += "--pit", random.choice([*self.leaves, "ghost"])
        return flags

    def usually(self, sound, *others):
        return self.random.choice(others) if self.random.random() < 0.04 else sound

    def file(self, name, text):
        """As mail or an editor may leave it."""
        text = self.random.choice([text] * 4 + [f"\n {text}\n", text.replace("\n", " \t\n")])
        text = text.replace("\n", self.random.choice(["\n", "\n", "\r\n", "\r"]))
        data = text.encode(self.random.choice(["utf-8"] * 4 + ["utf-8-sig", "utf-16"]))
        others = [*(damaged(self.random, data) for _ in range(5)), b"", data + b" " * (1 << 16)]
        (self.folder / name).write_bytes(self.usually(data, *others, text.encode("utf-16-le")))
        return self.folder / name

    def keys(self, name, sound):
        key_name, key_id, public = sound.split("+", 2)
        renamed = key_text("renamed", b64decode(public)[1:])
        broken = (
            f"{key_name}+00000000+{public}",
            f"{key_name}+{key_id.upper()}+{public}",
            sound[:-1],
        )
        text = self.usually(
            sound, key("stranger"), renamed, NORTH.key, f"PRIVATE+KEY+{sound}", *broken
        )
        if self.random.random() < 0.5:
            return text
        return self.file(
            name, self.random.choice([f"{text}\n", f"{key('other')} {text}\n{renamed}"])
        )

    def note(self, pit, has_policy):
        random, usually = self.random, self.usually
        leaves = self.leaves.get(pit, [bytes(32)])
        size = random.choice([len(leaves), random.randint(1, len(leaves))])
        root = b64encode(usually(root_of(leaves[:size]), bytes(32), bytes(31))).decode()
        name = ORIGIN if has_policy or random.random() < 0.5 else "roundproof"
        origin = usually(
            f"{name}/{pit}", f"other.example/{pit}", f"roundproof/{pit}", pit, f"/{pit}"
        )
        size = usually(size, len(leaves) + 1, 0, f"0{size}", f"+{size}", 10**18 - 1, 10**18)
        text = f"{origin}\n{size}\n{root}\n" + usually("", "more\n", "mo\x01re\n", "\nmore\n")
        signer = "audit" if origin.startswith("roundproof/") else origin
        wrong = _signature(text, signer, "stranger"), _signature(text + "x", signer)
        lines = [usually(_signature(text, signer), "", *wrong, _signature(text, "audit"))]
        lines.append(usually("", *wrong, "— x AAAA\n", "— x \n", "— x+y AAAA\n", "- x AAAA\n"))
        for witness in WITNESSES:
            at = usually(SEEN_AT, 0, 253_402_300_799, 253_402_300_800, 2**64 - 1)
            sound, other = witness.line(text + "\n", at), witness.line("other\n\n")
            twice = sound + witness.line(text + "\n", SEEN_AT - 5)
            lines.append(usually(sound, other, twice, sound[:-9] + "\n") * (random.random() < 0.9))
        return text + "\n" + "".join(random.sample(lines, len(lines)))

    def policy(self, pits):
        random, usually = self.random, self.usually
        logs = [_key_as(f"{ORIGIN}/{pit}", usually("audit", "stranger")) for pit in pits]
        lines = ["# A policy", *(f"log {log}" for log in logs * (random.random() < 0.7))]
        for name, witness in zip(["north", "south", "east"], WITNESSES, strict=True):
            others = NORTH, key("kim"), "x+00000000+Bg==", "x+00000000+", witness.key[:-4] + "AAAA"
            url = random.choice(["", " https://witness.example"])
            lines.append(f"witness\t{name} {usually(witness, *others)}{usually(url, ' a b')}")
        needed = usually(random.choice(["any", "all", "1", "02"]), "0", "3", "+1", "١", "9" * 5000)
        lines.append(f"group pair {needed} north {usually('south', 'north', 'none', 'all', '')}")
        lines.append(f"group {usually('all', 'none', 'pair')} {random.choice('12')} pair east")
        lines.append(f"quorum {usually(random.choice(['all', 'pair', 'east', 'none']), 'nobody')}")
        at, odd = random.randrange(len(lines)), ["quorum none", "#\x7f", "Log x", "\xa0", "\x0c"]
        lines[at] = usually(lines[at], "", f"{lines[at]}\n{lines[at]}", *odd)
        return "\n".join(lines) + "\n"
