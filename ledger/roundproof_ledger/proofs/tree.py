"""A pit's Merkle tree, as a store holds it: large subtrees in a table, small ones from entries."""

from functools import lru_cache

from roundproof_ledger.codec import leaf_in
from roundproof_ledger.proofs import merkle
from roundproof_ledger.store.head import LOWEST_STORED_LEVEL
from roundproof_ledger.store.store import Store


class Tree:
    """Nothing here is trusted: a proof either reaches a signed root or fails."""

    def __init__(self, store: Store, pit: str) -> None:
        self._store = store
        self._pit = pit
        self._subtree = lru_cache(4096)(self._read_subtree)
        self._range = lru_cache(4096)(self._hash_range)
        store.save()

    def root(self, size: int) -> bytes:
        return self._range(0, size)

    def edge(self, size: int) -> list[bytes]:
        """The complete subtrees that make up the tree of this size, largest first."""
        levels = [level for level in range(size.bit_length())[::-1] if size >> level & 1]
        return [self._subtree(level, (size >> level) - 1) for level in levels]

    def proof(self, seq: int, size: int) -> list[bytes]:
        return merkle.inclusion_proof(self._range, seq - 1, size)

    def consistency_proof(self, old_size: int, size: int) -> list[bytes]:
        return merkle.consistency_proof(self._range, old_size, size)

    def extends(self, old_size: int, old_root: bytes, size: int, root: bytes) -> bool:
        proof = self.consistency_proof(old_size, size) if old_size <= size else []
        return merkle.proves_consistency(old_size, old_root, size, root, proof)

    def _hash_range(self, start: int, end: int) -> bytes:
        return merkle.range_hash(self._subtree, start, end)

    def _read_subtree(self, level: int, index: int) -> bytes:
        if level == 0:
            return leaf_in(self._store.data(self._pit, index + 1))
        if level < LOWEST_STORED_LEVEL:
            halves = (self._subtree(level - 1, 2 * index + half) for half in (0, 1))
            return merkle.node_hash(*halves)
        return self._store.node(self._pit, level, index)
