"""The Merkle tree of RFC 9162, section 2.1, over SHA-256.

Any range of leaves that the RFC hashes is a run of complete subtrees. So the tree keeps only its
right edge in memory, and proofs ask a `Subtrees` function for the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import repeat

Subtrees = Callable[[int, int], bytes]
"""The hash of the complete subtree of `2**level` leaves that is `index`-th from the left."""
Ranges = Callable[[int, int], bytes]
"""`range_hash`, from a start to an end."""

Level = tuple[int, int, list[bytes]]
"""A level, a position in it, and the hashes of the subtrees from there on."""

HASH_BYTES = 32


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def leaf_hashes(starts: Iterable[bytes], ends: Iterable[bytes]) -> list[bytes]:
    """Of many leaves, each in two parts."""
    return [sha256(each).digest() for each in map(b"".join, zip(repeat(b"\x00"), starts, ends))]


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_of_edge(edge: Sequence[bytes]) -> bytes:
    """`edge` is the complete subtrees that make up a tree, largest first."""
    if not edge:
        return sha256().digest()
    root = edge[-1]
    for left in reversed(edge[:-1]):
        root = node_hash(left, root)
    return root


def extend_edge(edge: list[bytes], size: int, leaves: list[bytes]) -> Iterator[Level]:
    """Add leaves to a tree of `size`, a level at a time. Gives the subtrees that they complete."""
    level, position, hashes, unpaired = 0, size, leaves, []
    while hashes:
        if position & 1:
            hashes = [edge.pop(), *hashes]
        if len(hashes) & 1:
            unpaired.append(hashes[-1])
        pairs = zip(hashes[::2], hashes[1::2], strict=False)
        hashes = [sha256(b"\x01" + left + right).digest() for left, right in pairs]
        level, position = level + 1, position >> 1
        yield level, position, hashes
    edge += reversed(unpaired)


def range_hash(subtrees: Subtrees, start: int, end: int) -> bytes:
    """The RFC's MTH(D[start:end]). With `start` at 0, the root of the tree of size `end`."""
    edge = []
    while start < end:
        level = (end - start).bit_length() - 1
        edge.append(subtrees(level, start >> level))
        start += 1 << level
    return root_of_edge(edge)


def inclusion_proof(hash_of: Ranges, index: int, size: int) -> list[bytes]:
    return [hash_of(*sibling) for sibling in _siblings(index, size)]


def root_from_proof(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes | None:
    """The root that an inclusion proof leads to. None if it does not fit a tree of this size."""
    siblings = _siblings(index, size)
    if not 0 <= index < size or len(proof) != len(siblings) or len(leaf) != HASH_BYTES:
        return None
    for (start, _), other in zip(siblings, proof, strict=True):
        leaf = node_hash(other, leaf) if start < index else node_hash(leaf, other)
    return leaf


def consistency_proof(hash_of: Ranges, old_size: int, size: int) -> list[bytes]:
    return [hash_of(*part) for part in _consistency_ranges(old_size, size)]


def proves_consistency(
    old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]
) -> bool:
    """Whether the larger tree only appends to the older one."""
    if not 0 < old_size <= size:
        return False
    ranges = _consistency_ranges(old_size, size)
    if len(proof) != len(ranges):
        return False
    parts = list(zip(ranges, proof, strict=True))
    old = new = parts.pop(0)[1] if ranges and ranges[0][1] == old_size else old_root
    for (start, _), other in parts:
        if start < old_size:
            old, new = node_hash(other, old), node_hash(other, new)
        else:
            new = node_hash(new, other)
    return old == old_root and new == root


def _split(start: int, end: int) -> int:
    """The left subtree is the largest power of two that leaves something to its right."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The ranges beside the path from a leaf up to the root."""
    siblings, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        siblings.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return siblings[::-1]


def _consistency_ranges(old_size: int, size: int) -> list[tuple[int, int]]:
    ranges, start, end = [], 0, size
    while end != old_size:
        middle = _split(start, end)
        ranges.append((middle, end) if old_size <= middle else (start, middle))
        start, end = (start, middle) if old_size <= middle else (middle, end)
    if start:  # From 0 it is the old root, which the verifier already has.
        ranges.append((start, end))
    return ranges[::-1]
