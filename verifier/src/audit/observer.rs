//! Following an audit, so as to work out what else the entries give, such as an index.

use serde::{Deserialize, Serialize};

use crate::engine::{Pit, Ruling, Status};
use crate::entries::{Arrival, Entry, PendingResult};
use crate::proofs::Hash;
use crate::records::Event;

/// Is told what the auditor works out. It hears of an entry before that is compared, so what it
/// has gathered is of no use after a finding.
#[allow(unused_variables)]
pub trait Observer {
    /// A well-formed event. Its results come next. `note` is that of its round, if it has one.
    fn event(&mut self, taken: Taken, decided: &Decided, note: Option<&mut RoundNote>) {}

    fn result(&mut self, taken: Taken, result: &PendingResult, note: Option<&mut RoundNote>) {}

    /// A genesis, a forward or a malformed record.
    fn other(&mut self, taken: Taken, entry: &Entry) {}

    /// A complete subtree of two leaves or more.
    fn subtree(&mut self, level: u32, position: u64, hash: &Hash) {}
}

impl Observer for () {}

/// An entry that is rightly hashed.
#[derive(Debug, Clone, Copy)]
pub struct Taken<'a> {
    pub seq: u64,
    pub leaf: &'a Hash,
    pub bytes: &'a [u8],
}

/// An event, with its pit and its round's status as it left them.
#[derive(Debug, Clone, Copy)]
pub struct Decided<'a> {
    pub event: &'a Event<'a>,
    pub landing: Option<Arrival>,
    pub ruling: Ruling,
    pub caused: u64,
    pub pit: &'a Pit,
    pub status: Status,
}

/// What an observer remembers of a round. It goes to disk with the round, and the auditor never
/// reads it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RoundNote {
    /// The `seq` of its first and last entries.
    pub first: Option<u64>,
    pub last: u64,
    pub opening: Option<Opening>,
    pub is_open: bool,
    /// The hash of its row in an index, and the sum of its entries' hashes.
    pub row: u64,
    pub entries: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Opening {
    pub seq: u64,
    /// In microseconds.
    pub at: i64,
    pub arrival_hour: u64,
}
