"""A checkpoint: a pit's size and Merkle root at one moment, as a C2SP `tlog-checkpoint`."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from roundproof_ledger.files.text import read_small
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.merkle import HASH_BYTES, root_from_proof
from roundproof_ledger.proofs.notes import MAX_NOTE_BYTES, signed_note, split_note
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput, Tampered, Unfinished
from roundproof_schemas.signed.keys import exact_base64

ORIGIN = "roundproof/"
_TEXT = re.compile(r"([^\n]+)\n([1-9][0-9]{0,17})\n([^\n]+)\n(?:[^\n]+\n)*")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """What a note claims. Whether anyone trusted has signed it is another question."""

    pit: str
    size: int
    root: bytes
    note: str

    @classmethod
    def parse(cls, note: str) -> Self:
        """Raises ValueError, with the cause."""
        lines = _TEXT.fullmatch(split_note(note)[0])
        if not lines or len(root := exact_base64(lines[3])) != HASH_BYTES:
            raise ValueError("its first lines are not an origin, a size and a root hash")
        if not lines[1].startswith(ORIGIN):
            raise ValueError(f"its origin does not start with {ORIGIN}")
        return cls(lines[1].removeprefix(ORIGIN), int(lines[2]), root, note)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Mail and editors change line ends. The signature is checked on the usual ones."""
        note = read_small(path, MAX_NOTE_BYTES).strip() + "\n"
        try:
            return cls.parse(re.sub(r"[ \t]*\r\n?|[ \t]+\n", "\n", note))
        except ValueError as error:
            raise BadInput(f"{path} is not a checkpoint: {error}.") from None

    @classmethod
    def sign(cls, pit: str, size: int, root: bytes, signer: Signer) -> Self:
        note = signed_note(f"{ORIGIN}{pit}\n{size}\n{b64encode(root).decode()}\n", signer)
        return cls(pit, size, root, note)

    @classmethod
    def latest(cls, store: Store, pit: str) -> Self | None:
        """The one that the archiver left in the file."""
        note = store.note(pit)
        try:
            return None if note is None else cls.parse(note)
        except ValueError:
            raise Tampered(None, None, f"The file's checkpoint of pit {pit} is damaged.") from None

    def check_inclusion(self, seq: int, leaf: bytes, proof: Sequence[bytes]) -> None:
        root = root_from_proof(leaf, seq - 1, self.size, proof)
        if root != self.root:
            roots = self.root.hex(), root.hex() if root else "(none: the proof does not fit)"
            raise Tampered(self.pit, seq, "is not in the ledger that was signed", "root", *roots)

    def check_root(self, tree: Tree, entries: int) -> None:
        """`entries` is how many the pit has."""
        self.check_size(entries)
        self.check_is(tree.root(self.size))

    def check_size(self, entries: int) -> None:
        if entries < self.size:
            raise Unfinished(
                f"A checkpoint covers {self.size} entries of pit {self.pit}, and this ledger has "
                f"only {entries}: its end is cut off, or it is an older copy."
            )

    def check_is(self, root: bytes) -> None:
        """`root` is that of as many entries as it covers."""
        if root != self.root:
            problem = (
                f"The first {self.size} entries of pit {self.pit} are not those that were signed."
            )
            raise Tampered(None, None, problem, "root", self.root.hex(), root.hex())

    def keep(self, store: Store) -> None:
        store.keep_note(self.pit, self.note)
