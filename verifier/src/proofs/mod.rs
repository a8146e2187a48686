//! Merkle trees, and who vouches for their roots, as `docs/reference/checkpoint-format.md` says.

mod checkpoints;
mod keys;
pub mod merkle;
mod policies;
mod trust;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub use checkpoints::Checkpoint;
pub use keys::{VerifierKey, WitnessKey};
pub use policies::{Policy, Sighting};
pub use trust::{Belief, Trust};

pub type Hash = [u8; 32];

/// The most bytes that a file of keys or a checkpoint may have.
pub const LARGEST_NOTE: usize = 1 << 16;
pub const LARGEST_POLICY: usize = 1 << 20;

/// Only standard, padded and canonical base64 is read.
pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text).ok()
}

pub fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}
