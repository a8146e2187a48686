//! The entries that an index has copies of. A copy is right if it gives the entry's leaf.

use std::collections::BTreeMap;
use std::num::Wrapping;

use foldhash::HashSet;

use super::rows::{Rows, Sum, Table, Value, row};
use crate::audit::{PitAuditor, RoundNote};
use crate::proofs::Hash;

const TAIL: u64 = 16;

#[derive(Debug, Clone, Copy, Default)]
pub struct Pin {
    pub seq: u64,
    pub hash: Sum,
    /// The first entry of its round, or 0.
    round: u64,
}

impl Pin {
    pub fn new(rows: &mut Rows, seq: u64, leaf: &Hash) -> Self {
        Self { seq, hash: rows.hash(Table::Pinned, row![seq, Value::Bytes(leaf)]), round: 0 }
    }

    /// That of a recorded copy, if it is rightly hashed.
    pub fn of_copy(rows: &mut Rows, auditor: &PitAuditor, copy: &[Value]) -> Option<Self> {
        let &[Value::Integer(seq), Value::Bytes(entry)] = copy else { return None };
        Some(Self::new(rows, seq, &auditor.leaf_of(seq, entry).ok()?))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Caused {
    pub cause: Pin,
    pub result: Pin,
}

#[derive(Debug, Default)]
pub struct Pins {
    pub genesis: Option<Pin>,
    pub rules: Option<Caused>,
    pub controls: Option<Pin>,
    pub figures: Option<Caused>,
    /// The last entry of the empty id.
    pub standing: Option<Pin>,
    last: Pin,
    /// The last entry that is no result.
    cause: Pin,
    tail: Vec<Pin>,
    /// By their first entries.
    open_rounds: HashSet<u64>,
    /// Of all their entries.
    of_open_rounds: Sum,
}

impl Pins {
    pub fn push_cause(&mut self, pin: Pin) {
        self.cause = pin;
        self.push_result(pin);
    }

    pub fn push_result(&mut self, pin: Pin) {
        self.last = pin;
        if pin.seq.is_multiple_of(TAIL) { self.tail.clear() } else { self.tail.push(pin) }
    }

    pub fn with_cause(&self, result: Pin) -> Caused {
        Caused { cause: self.cause, result }
    }

    /// Adds an entry to its round.
    pub fn join(&mut self, pin: Pin, note: &mut RoundNote) -> Pin {
        note.entries = note.entries.wrapping_add(pin.hash.0);
        if note.is_open {
            self.of_open_rounds += pin.hash;
        }
        Pin { round: *note.first.get_or_insert(pin.seq), ..pin }
    }

    pub fn set_open(&mut self, note: &mut RoundNote, is_open: bool) {
        let first = note.first.unwrap_or_default();
        match (std::mem::replace(&mut note.is_open, is_open), is_open) {
            (false, true) => {
                self.open_rounds.insert(first);
                self.of_open_rounds += Wrapping(note.entries);
            }
            (true, false) => {
                self.open_rounds.remove(&first);
                self.of_open_rounds -= Wrapping(note.entries);
            }
            _ => {}
        }
    }

    /// The state's `entries`, by `seq`.
    pub fn in_state(&self) -> BTreeMap<u64, Sum> {
        let rules = self.rules.iter().flat_map(|it| [it.cause, it.result]);
        let others = [self.genesis, self.controls, self.standing, self.figures.map(|it| it.result)];
        rules.chain(others.into_iter().flatten()).map(|pin| (pin.seq, pin.hash)).collect()
    }

    /// The sum of the `pinned` rows, given the instructions that unresolved holds need.
    pub fn pinned(&self, of_holds: impl Iterator<Item = Caused>) -> Sum {
        let caused = of_holds.chain(self.figures).chain([self.with_cause(self.last)]);
        let all = caused.flat_map(|it| [it.cause, it.result]).chain(self.tail.iter().copied());
        let in_state = self.in_state();
        let is_new =
            |pin: &Pin| !self.open_rounds.contains(&pin.round) && !in_state.contains_key(&pin.seq);
        let mut others: Vec<_> = all.filter(is_new).map(|pin| (pin.seq, pin.hash)).collect();
        others.sort_unstable();
        others.dedup();
        others.iter().map(|(_, hash)| hash).sum::<Sum>() + self.of_open_rounds
    }
}
