//! Rows, and the sums that stand for sets of them.
//!
//! The key is drawn anew for each audit and never shown. So whatever a forger writes, two different
//! sets of rows have the same sum only by a chance of one in 2⁶⁴.

use std::num::Wrapping;

use siphasher::sip::SipHasher24;

use crate::findings::Error;
use crate::words::{Word, words};

pub type Sum = Wrapping<u64>;

words! {
    /// In the order of their names.
    Table {
        Blocks = "blocks",
        Holds = "holds",
        Hours = "hours",
        Instructions = "instructions",
        Lookups = "lookups",
        Nodes = "nodes",
        Pinned = "pinned",
        Rounds = "rounds",
        Standing = "standing",
        Wallets = "wallets",
    }
}

impl Table {
    /// How many columns its key has, and how many it has in all.
    pub fn columns(self) -> (usize, usize) {
        match self {
            Self::Blocks => (1, 6),
            Self::Holds => (1, 5),
            Self::Hours => (4, 5),
            Self::Instructions => (2, 2),
            Self::Lookups => (4, 4),
            Self::Nodes | Self::Wallets => (2, 3),
            Self::Pinned | Self::Standing => (1, 2),
            Self::Rounds => (1, 4),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    Nil,
    Integer(u64),
    /// A recorded one may not be UTF-8, and then equals none that is due.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
}

impl From<u64> for Value<'_> {
    fn from(integer: u64) -> Self {
        Self::Integer(integer)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

/// The values of a row, from integers, strings and options of them.
macro_rules! row {
    ($($value:expr),+ $(,)?) => { &[$($crate::location::index::rows::Value::from($value)),+] };
}

pub(super) use row;

/// Appends values, so that different rows have different bytes, and keys sort as their bytes do.
pub fn spell(values: &[Value], out: &mut Vec<u8>) {
    for value in values {
        match *value {
            Value::Nil => out.push(0),
            Value::Integer(integer) => {
                out.push(1);
                out.extend_from_slice(&integer.to_be_bytes());
            }
            Value::Text(text) => {
                out.push(2);
                // That frees the zero byte to end it. UTF-8 has neither of the two highest.
                out.extend(text.iter().map(|byte| byte.saturating_add(1)));
                out.push(0);
            }
            Value::Bytes(bytes) => {
                out.push(3);
                out.extend_from_slice(&(bytes.len() as u64).to_be_bytes());
                out.extend_from_slice(bytes);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Key(SipHasher24);

impl Key {
    pub fn random() -> Result<Self, Error> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(|cause| {
            Error::Unfinished(format!("The system gives no random bytes: {cause}."))
        })?;
        Ok(Self(SipHasher24::new_with_key(&key)))
    }

    pub fn hash(&self, spelt: &[u8]) -> Sum {
        Wrapping(self.0.hash(spelt))
    }
}

/// The rows so far of a run that will cover so many volumes.
#[derive(Debug, Clone, Copy, Default)]
pub struct RunSums {
    pub volumes: u64,
    pub first: u64,
    pub tables: [Sum; Table::ALL.len()],
    pub rows: u64,
}

/// A row that a later one with the same key may replace.
#[derive(Debug, Clone, Copy)]
pub struct Replaceable {
    /// An entry of the volume that gave it.
    pub seq: u64,
    pub hash: Sum,
}

pub struct Rows {
    pub key: Key,
    pub volume: u64,
    runs: [RunSums; 5],
    spelt: Vec<u8>,
}

impl Rows {
    pub fn new(key: Key) -> Self {
        let runs = [1, 4, 16, 64, 256].map(|volumes| RunSums { volumes, ..RunSums::default() });
        Self { key, volume: 0, runs, spelt: Vec::new() }
    }

    pub fn begin_volume(&mut self, first: u64) {
        for run in self.runs.iter_mut().filter(|run| self.volume.is_multiple_of(run.volumes)) {
            *run = RunSums { volumes: run.volumes, first, ..RunSums::default() };
        }
        self.volume += 1;
    }

    /// That of the present volume, without its `pinned`.
    pub fn run(&self) -> RunSums {
        let longest = self.runs.iter().rfind(|run| self.volume.is_multiple_of(run.volumes));
        longest.copied().unwrap_or_default()
    }

    pub fn hash(&mut self, table: Table, values: &[Value]) -> Sum {
        self.spelt.clear();
        self.spelt.push(table as u8);
        spell(values, &mut self.spelt);
        self.key.hash(&self.spelt)
    }

    pub fn add(&mut self, table: Table, values: &[Value]) -> Sum {
        let hash = self.hash(table, values);
        for run in &mut self.runs {
            run.tables[table as usize] += hash;
            run.rows += 1;
        }
        hash
    }

    /// Takes a row out of the runs that have it.
    pub fn remove(&mut self, table: Table, row: Replaceable) {
        for run in self.runs.iter_mut().filter(|run| run.first <= row.seq) {
            run.tables[table as usize] -= row.hash;
            run.rows -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_bytes_do() {
        let keys = [("", 9), ("a", 2), ("a", 256), ("a\0", 0), ("a\u{1}", 0), ("ab", 0), ("é", 0)];
        let spelt = keys.map(|(text, number): (&str, u64)| {
            let mut bytes = Vec::new();
            spell(row![text, number], &mut bytes);
            bytes
        });
        assert!(spelt.is_sorted_by(|one, other| one < other));
    }
}
