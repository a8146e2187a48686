//! An entry is its body, and then the hash of its salted leaf.

use sha2::{Digest, Sha256};

use crate::findings::{Difference, Finding};
use crate::proofs::Hash;

pub(super) const TAIL_START: &[u8] = br#","hash":""#;
const TAIL_END: &[u8] = br#""}"#;
const TAIL_LENGTH: usize = TAIL_START.len() + 64 + TAIL_END.len();

/// Gives the salts of one pit.
#[derive(Debug, Clone)]
pub struct Salter {
    secret: [u8; 32],
    /// Has taken the key, and the zero byte with which any real `seq` starts. That makes it
    /// compress the key's block once, and not for every entry.
    primed: blake2s_simd::State,
}

impl Salter {
    pub fn new(secret: [u8; 32]) -> Self {
        let mut primed = blake2s_simd::Params::new().key(&secret).to_state();
        primed.update(&[0]);
        Self { secret, primed }
    }

    pub fn salt(&self, seq: u64) -> [u8; 32] {
        let hash = match seq.to_be_bytes() {
            [0, rest @ ..] => self.primed.clone().update(&rest).finalize(),
            whole => blake2s_simd::Params::new().key(&self.secret).hash(&whole),
        };
        *hash.as_array()
    }
}

/// All but the last 75 bytes.
pub fn body_of(entry: &[u8]) -> &[u8] {
    &entry[..entry.len().saturating_sub(TAIL_LENGTH)]
}

pub fn leaf_hash(salt: &[u8], body: &[u8]) -> Hash {
    Sha256::new().chain_update([0]).chain_update(salt).chain_update(body).finalize().into()
}

fn tail(leaf: &Hash) -> [u8; TAIL_LENGTH] {
    let mut tail = [0; TAIL_LENGTH];
    let (start, rest) = tail.split_at_mut(TAIL_START.len());
    let (hex, end) = rest.split_at_mut(64);
    start.copy_from_slice(TAIL_START);
    hex.copy_from_slice(const_hex::Buffer::<32>::new().format(leaf).as_bytes());
    end.copy_from_slice(TAIL_END);
    tail
}

/// Makes an entry of a body.
pub fn seal(salt: &[u8; 32], body: &mut Vec<u8>) {
    body.extend(tail(&leaf_hash(salt, body)));
}

/// The leaf of an entry that is rightly hashed. The finding does not yet name the entry.
pub fn check_leaf(salt: &[u8], entry: &[u8]) -> Result<Hash, Finding> {
    let body = body_of(entry);
    let (leaf, recorded) = (leaf_hash(salt, body), &entry[body.len()..]);
    if recorded == tail(&leaf) {
        return Ok(leaf);
    }
    let hex = recorded.get(TAIL_START.len()..TAIL_START.len() + 64);
    let hex = hex.filter(|hex| hex.iter().all(u8::is_ascii_hexdigit));
    let recorded = hex.and_then(|hex| const_hex::decode(hex).ok()).unwrap_or_default();
    let difference = Difference::of_hashes("hash", &recorded, &leaf);
    Err(Finding::tampered("The entry is not what was hashed.").with(difference))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn priming_does_not_change_a_salt() {
        for seq in [1, (1 << 56) - 1, 1 << 56, u64::MAX] {
            let plain = blake2s_simd::Params::new().key(&[7; 32]).hash(&seq.to_be_bytes());
            assert_eq!(&Salter::new([7; 32]).salt(seq), plain.as_array());
        }
    }
}
