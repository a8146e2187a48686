//! The bytes of a ledger's entries, as `docs/reference/specification/entries.md` says.
//!
//! A verifier [reads](read) from an entry only what cannot be derived, [writes](LedgerWriter) it
//! again, and [compares](compare) the two.

mod comparison;
mod hashes;
mod links;
mod order;
mod reading;
mod shapes;
pub mod skim;
mod spelling;
pub mod write;
mod writer;

pub use comparison::compare;
pub use hashes::{Salter, body_of, check_leaf, leaf_hash, seal};
pub use links::{Chain, Links};
pub use order::is_as_written;
pub use reading::{Claim, Entry, Shape, read, secret_in};
pub use writer::{LedgerWriter, PendingResult, RoundState};

use crate::words::words;

words! {
    Kind {
        Genesis = "genesis",
        Event = "event",
        Jackpot = "jackpot",
        Revision = "revision",
        Instruction = "instruction",
        Forward = "forward",
    }
}

/// How every entry of format 1 starts.
pub const START: &[u8] = br#"{"v":1,"pit":"#;

/// Where and when a record landed in Kafka.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub partition: u32,
    pub offset: i64,
    pub arrived_ms: i64,
}

/// How a record came. An event from a file has none of these.
#[derive(Debug, Clone, Copy, Default)]
pub struct Delivery<'a> {
    pub key: Option<&'a str>,
    pub arrival: Option<Arrival>,
    pub forwarded: Option<Arrival>,
}

impl Delivery<'_> {
    /// Where the worker that decided it read it.
    pub fn landing(&self) -> Option<Arrival> {
        self.forwarded.or(self.arrival)
    }
}

/// The partition from which a pit's records are read.
#[derive(Debug, Clone)]
pub struct Source {
    pub partition: u32,
    pub partitions: u32,
    pub topic_ids: Vec<(String, String)>,
}

/// What is kept of a record that is no event.
#[derive(Debug)]
pub struct MalformedRecord<'a> {
    pub reason: &'a str,
    /// At most its first 64 KiB.
    pub value: Option<Vec<u8>>,
    /// The length and the SHA-256 of a value that is longer than that.
    pub whole: Option<(u64, &'a str)>,
    pub delivery: Delivery<'a>,
}

/// A record that was sent on to its pit's partition.
#[derive(Debug)]
pub struct Forward<'a> {
    pub arrival: Arrival,
    pub to_pit: &'a str,
    pub to_partition: u32,
}

pub fn stray_ledger(partition: u32) -> String {
    format!("stray:{partition}")
}

/// No pit's name has a colon.
pub fn is_stray(ledger: &str) -> bool {
    ledger.contains(':')
}
