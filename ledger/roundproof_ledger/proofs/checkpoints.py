"""A checkpoint: a pit's size and Merkle root at one moment, as a C2SP `tlog-checkpoint`."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from roundproof_ledger.files.text import read_small
from roundproof_ledger.proofs.keys import Signer, is_key_name
from roundproof_ledger.proofs.merkle import HASH_BYTES, root_from_proof
from roundproof_ledger.proofs.notes import MAX_NOTE_BYTES, signed_note, split_note
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput, Tampered, Unfinished
from roundproof_schemas.signed.keys import exact_base64

DEFAULT_ORIGIN = "roundproof"
_TEXT = re.compile(r"([^\n]+)\n([1-9][0-9]{0,17})\n([^\n]+)\n(?:[^\n]+\n)*")


def origin_of(pit: str, name: str | None) -> str:
    return f"{name or DEFAULT_ORIGIN}/{pit}"


def checked_origin(name: str) -> str:
    """As `--origin` gives it."""
    if not is_key_name(name) or name.endswith("/") or "://" in name or len(name) > 180:
        raise BadInput(
            "--origin is a name such as ledger.example.com: up to 180 characters, with no space, "
            "no '+', no https:// and no slash at its end."
        )
    if name == DEFAULT_ORIGIN:
        raise BadInput(f"Every deployment has the origin {name}. Give --origin a name of your own.")
    return name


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
        if len(note.encode()) > MAX_NOTE_BYTES:
            raise ValueError(f"it is over {MAX_NOTE_BYTES >> 10} KiB")
        lines = _TEXT.fullmatch(split_note(note)[0])
        if not lines or len(root := exact_base64(lines[3])) != HASH_BYTES:
            raise ValueError("its first lines are not an origin, a size and a root hash")
        name, _, pit = lines[1].rpartition("/")
        if not (name and pit):
            raise ValueError("its origin is not a name, a slash and a pit")
        return cls(pit, int(lines[2]), root, note)

    @property
    def origin(self) -> str:
        return self.note.partition("\n")[0]

    @property
    def text(self) -> str:
        """What its signatures are of."""
        return self.note.rpartition("\n\n")[0] + "\n"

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
        origin = origin_of(pit, signer.origin)
        text = f"{origin}\n{size}\n{b64encode(root).decode()}\n"
        return cls(pit, size, root, signed_note(text, signer, origin if signer.origin else None))

    @classmethod
    def latest(cls, store: Store, pit: str) -> Self | None:
        """The one that the archiver left in the file."""
        return None if (note := store.note(pit)) is None else cls._stored(note, pit)

    @classmethod
    def cosigned(cls, store: Store, pit: str) -> Iterator[Self]:
        """Those that were kept for their cosignatures, newest first."""
        return (cls._stored(note, pit) for note in store.cosigned_notes(pit))

    @classmethod
    def _stored(cls, note: str, pit: str) -> Self:
        try:
            return cls.parse(note)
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
