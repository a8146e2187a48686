import json
from base64 import b64decode
from functools import cache, partial
from hashlib import sha256

from roundproof_ledger.entry_builder import genesis_entry
from roundproof_ledger.proofs import merkle
from roundproof_ledger.store.head import Head
from tests.support.real_parts import outside_data

LEAVES = tuple(sha256(b"\x00%d" % number).digest() for number in range(300))


# RFC 9162, section 2.1, as it is written there.
def split(count):
    return max(2**power for power in range(20) if 2**power < count)


@cache
def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    k = split(len(leaves))
    return sha256(b"\x01" + root(leaves[:k]) + root(leaves[k:])).digest()


def path(m, leaves):
    if len(leaves) == 1:
        return []
    k = split(len(leaves))
    if m < k:
        return [*path(m, leaves[:k]), root(leaves[k:])]
    return [*path(m - k, leaves[k:]), root(leaves[:k])]


def subproof(m, leaves, is_whole):
    if m == len(leaves):
        return [] if is_whole else [root(leaves)]
    k = split(len(leaves))
    if m <= k:
        return [*subproof(m, leaves[:k], is_whole), root(leaves[k:])]
    return [*subproof(m - k, leaves[k:], False), root(leaves[:k])]


def test_roots_and_proofs_agree_with_the_reference_at_every_size():
    head, entry = Head("main", b""), genesis_entry("main", b"", None)

    @cache
    def subtrees(level, index):
        return root(LEAVES[index << level : index + 1 << level])

    ranges = partial(merkle.range_hash, subtrees)
    for size in range(1, len(LEAVES) + 1):
        head.advance(entry)
        head.new_leaves.append(LEAVES[size - 1])
        if size % 7 < 3:  # Leaves are added singly, and several at a time.
            continue
        head.extend_tree()
        assert all(node == subtrees(level, at) for _, level, at, node in head.unsaved_nodes)
        leaves = LEAVES[:size]
        assert head.root == merkle.range_hash(subtrees, 0, size) == root(leaves)
        for index in {*range(0, size, 1 + size // 20), size - 1}:
            proof = merkle.inclusion_proof(ranges, index, size)
            assert proof == path(index, leaves)
            assert merkle.root_from_proof(leaves[index], index, size, proof) == root(leaves)
            proof = merkle.consistency_proof(ranges, index + 1, size)
            assert proof == subproof(index + 1, leaves, True)
            old = root(leaves[: index + 1])
            assert merkle.proves_consistency(index + 1, old, size, root(leaves), proof)
            assert not merkle.proves_consistency(index + 1, old[::-1], size, root(leaves), proof)


def published(name):
    cases = [json.loads(line) for line in outside_data(name).read_text().splitlines()]
    assert len(cases) == 98
    return cases


def hashes(case, *names):
    return [b64decode(case[name] or "") for name in names], [
        b64decode(h or "") for h in case["proof"] or []
    ]


def test_the_published_inclusion_cases():
    for case in published("merkle-inclusion.jsonl"):
        (leaf, top), proof = hashes(case, "leafHash", "root")
        proves = merkle.root_from_proof(leaf, case["leafIdx"], case["treeSize"], proof) == top
        assert proves != case["wantErr"], case


def test_the_published_consistency_cases():
    for case in published("merkle-consistency.jsonl"):
        (old, new), proof = hashes(case, "root1", "root2")
        proves = merkle.proves_consistency(case["size1"], old, case["size2"], new, proof)
        assert proves != case["wantErr"], case
