//! Keys of a fixed size, so that a round's memory does not follow the length of its ids.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ROOM: usize = 23;
const HASHED: u8 = u8::MAX;

/// Stands for some bytes: they themselves if they are few, or else 184 bits of their SHA-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(#[serde(with = "serde_bytes")] [u8; ROOM + 1]);

impl Fingerprint {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::hashed(&Sha256::digest(bytes).into())
    }

    /// No id has a control character, so a zero byte keeps them apart.
    #[inline]
    pub fn of_ids<const COUNT: usize>(ids: [&str; COUNT]) -> Self {
        let length = ids.iter().map(|id| id.len() + 1).sum::<usize>();
        if length > ROOM {
            let mut hasher = Sha256::new();
            for id in ids {
                hasher.update(id);
                hasher.update([0]);
            }
            return Self::hashed(&hasher.finalize().into());
        }
        let mut bytes = [0; ROOM + 1];
        let mut start = 0;
        for id in ids {
            bytes[start..start + id.len()].copy_from_slice(id.as_bytes());
            start += id.len() + 1;
        }
        Self(bytes)
    }

    fn hashed(hash: &[u8; 32]) -> Self {
        let mut bytes = [HASHED; ROOM + 1];
        bytes[..ROOM].copy_from_slice(&hash[..ROOM]);
        Self(bytes)
    }
}

/// Up to this many rows, looking through them all is quicker than hashing.
const FEW: usize = 32;

/// A map that keeps its order, and takes little more memory than its rows.
#[derive(Debug, Clone)]
pub struct FingerprintMap<V> {
    rows: Vec<(Fingerprint, V)>,
    index: Option<Box<Index>>,
}

#[derive(Debug, Clone, Default)]
struct Index {
    positions: HashTable<u32>,
    hasher: RandomState,
}

impl<V> FingerprintMap<V> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn get(&self, key: &Fingerprint) -> Option<&V> {
        self.position(key).map(|position| &self.rows[position].1)
    }

    pub fn get_mut(&mut self, key: &Fingerprint) -> Option<&mut V> {
        self.position(key).map(|position| &mut self.rows[position].1)
    }

    /// Returns the value that the key had.
    pub fn insert(&mut self, key: Fingerprint, value: V) -> Option<V> {
        if let Some(earlier) = self.get_mut(&key) {
            return Some(std::mem::replace(earlier, value));
        }
        self.rows.push((key, value));
        self.index_new_rows();
        None
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.rows.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.rows.iter_mut().map(|(_, value)| value)
    }

    fn position(&self, key: &Fingerprint) -> Option<usize> {
        let Some(index) = &self.index else {
            return self.rows.iter().position(|(other, _)| other == key);
        };
        let is_it = |&position: &u32| self.rows[position as usize].0 == *key;
        index.positions.find(index.hasher.hash_one(key), is_it).map(|&position| position as usize)
    }

    fn index_new_rows(&mut self) {
        if self.rows.len() <= FEW {
            return;
        }
        let Index { positions, hasher } = &mut **self.index.get_or_insert_default();
        let hash = |&position: &u32| hasher.hash_one(self.rows[position as usize].0);
        for position in (positions.len() as u32..).take(self.rows.len() - positions.len()) {
            positions.insert_unique(hash(&position), position, hash);
        }
    }
}

impl<V> Default for FingerprintMap<V> {
    fn default() -> Self {
        Self { rows: Vec::new(), index: None }
    }
}

impl<V: Serialize> Serialize for FingerprintMap<V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rows.serialize(serializer)
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for FingerprintMap<V> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut map = Self { rows: Vec::deserialize(deserializer)?, index: None };
        map.index_new_rows();
        Ok(map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_kept_apart_however_long() {
        for length in 1..40 {
            let id = "x".repeat(length);
            let longer = format!("{id}x");
            assert_ne!(Fingerprint::of_ids([&id]), Fingerprint::of_ids([&longer]));
            assert_ne!(Fingerprint::of_ids([&id, "xx"]), Fingerprint::of_ids([&longer, "x"]));
        }
    }

    #[test]
    fn a_map_finds_every_row_at_every_size_and_after_it_was_stored() {
        let key = |number: usize| Fingerprint::of_ids([&number.to_string()]);
        let mut map = FingerprintMap::default();
        for size in 0..3 * FEW {
            assert_eq!(map.insert(key(size), size), None);
            let stored = postcard::to_allocvec(&map).unwrap();
            for map in [&map, &postcard::from_bytes(&stored).unwrap()] {
                assert!((0..=size).all(|number| map.get(&key(number)) == Some(&number)));
                assert_eq!(map.get(&key(size + 1)), None);
            }
        }
    }
}
