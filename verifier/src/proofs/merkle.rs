//! The Merkle tree of RFC 9162, section 2.1.

use sha2::{Digest, Sha256};

use super::Hash;

pub fn node_hash(left: &[u8], right: &[u8]) -> Hash {
    Sha256::new().chain_update([1]).chain_update(left).chain_update(right).finalize().into()
}

/// A tree to which leaves are added. It keeps only its right edge.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    size: u64,
    edge: Vec<Hash>,
}

impl Tree {
    /// `None` unless a tree of this size has so many hashes in its [edge](Self::edge).
    pub fn with_edge(size: u64, edge: Vec<Hash>) -> Option<Self> {
        (edge.len() == size.count_ones() as usize).then_some(Self { size, edge })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The hashes of the complete subtrees that make it up, largest first.
    pub fn edge(&self) -> &[Hash] {
        &self.edge
    }

    /// `completed` is given the level, position and hash of each subtree that this leaf completes.
    pub fn push(&mut self, leaf: Hash, mut completed: impl FnMut(u32, u64, &Hash)) {
        let mut hash = leaf;
        for level in 1..=self.size.trailing_ones() {
            hash = self.edge.pop().map_or(hash, |left| node_hash(&left, &hash));
            completed(level, self.size >> level, &hash);
        }
        self.edge.push(hash);
        self.size += 1;
    }

    /// An empty tree has none here, since no checkpoint is of one.
    pub fn root(&self) -> Option<Hash> {
        self.edge.iter().copied().rev().reduce(|right, left| node_hash(&left, &right))
    }
}

/// The root to which an inclusion proof leads, if it has just the right length.
pub fn root_of_proof(
    leaf: Hash,
    index: u64,
    size: u64,
    proof: &[impl AsRef<[u8]>],
) -> Option<Hash> {
    let mut last = size.checked_sub(1).filter(|&last| index <= last)?;
    let (mut position, mut hash, mut siblings) = (index, leaf, proof.iter());
    while last > 0 {
        if position % 2 == 1 {
            hash = node_hash(siblings.next()?.as_ref(), &hash);
        } else if position < last {
            hash = node_hash(&hash, siblings.next()?.as_ref());
        }
        (position, last) = (position / 2, last / 2);
    }
    siblings.next().is_none().then_some(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halves(leaves: &[Hash]) -> (&[Hash], &[Hash]) {
        leaves.split_at(leaves.len().next_power_of_two() / 2)
    }

    fn slow_root(leaves: &[Hash]) -> Hash {
        match (leaves, halves(leaves)) {
            ([leaf], _) => *leaf,
            (_, (left, right)) => node_hash(&slow_root(left), &slow_root(right)),
        }
    }

    fn slow_proof(leaves: &[Hash], index: usize) -> Vec<Hash> {
        match halves(leaves) {
            ([], _) => Vec::new(),
            (left, right) if index < left.len() => {
                [slow_proof(left, index), vec![slow_root(right)]].concat()
            }
            (left, right) => {
                [slow_proof(right, index - left.len()), vec![slow_root(left)]].concat()
            }
        }
    }

    #[test]
    fn roots_subtrees_and_proofs_are_those_of_the_rfc() {
        let all: Vec<Hash> = (0..20).map(|number| [number; 32]).collect();
        let mut tree = Tree::default();
        for size in 1..=all.len() {
            let (leaves, root) = (&all[..size], Some(slow_root(&all[..size])));
            tree.push(leaves[size - 1], |level, position, hash| {
                assert_eq!(*hash, slow_root(&leaves[(position << level) as usize..]));
            });
            assert_eq!(tree.root(), root);
            for (index, &leaf) in leaves.iter().enumerate() {
                let follow = |proof: &[Hash]| root_of_proof(leaf, index as u64, size as u64, proof);
                let proof = slow_proof(leaves, index);
                assert_eq!(follow(&proof), root);
                assert_eq!(follow(&[&proof[..], &[leaf]].concat()), None);
                assert!(proof.is_empty() || follow(&proof[1..]).is_none());
            }
        }
    }
}
