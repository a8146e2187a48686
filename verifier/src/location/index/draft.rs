//! Works out a pit's index from what its auditor decides.

use std::num::Wrapping;
use std::sync::Arc;

use super::holds::Holds;
use super::hours::{Hours, Matter, Moment};
use super::lookups;
use super::pins::{Pin, Pins};
use super::rows::{Key, Replaceable, Rows, Sum, Table, Value, row};
use crate::audit::{Decided, Observer, Opening, RoundNote, Taken};
use crate::engine::{Effect, PublishedRules, Ruling, Status};
use crate::entries::{Entry, PendingResult};
use crate::location::documents::Span;
use crate::proofs::Hash;
use crate::records::{Body, Time};

const LOWEST_NODE: u32 = 8;

pub struct Draft {
    pub(super) rows: Rows,
    pub(super) pins: Pins,
    pub(super) holds: Holds,
    /// Of the `rounds` rows that the state repeats.
    pub(super) state_rounds: Sum,
    /// For the entries that have no round.
    standing: RoundNote,
    hours: Hours,
    last_figures: Moment,
    rules: Option<Arc<PublishedRules>>,
    next_block: u64,
}

impl Draft {
    pub fn new(key: Key) -> Self {
        Self {
            rows: Rows::new(key),
            pins: Pins::default(),
            holds: Holds::default(),
            state_rounds: Sum::default(),
            standing: RoundNote::default(),
            hours: Hours::default(),
            last_figures: Moment::default(),
            rules: None,
            next_block: 1,
        }
    }

    pub fn begin_volume(&mut self) {
        self.rows.begin_volume(self.next_block);
    }

    pub fn end_volume(&mut self) {
        self.hours.flush(&mut self.rows);
    }

    pub fn block(&mut self, span: Span, lines: u64) {
        let (first, volume, hash) = (self.next_block, self.rows.volume, Value::Bytes(&span.hash));
        self.rows.add(Table::Blocks, row![first, lines, volume, span.offset, span.length, hash]);
        self.next_block += lines;
    }

    /// Notes an event or a result, in its round if it has one.
    fn join(&mut self, taken: Taken, note: Option<&mut RoundNote>) -> Pin {
        let pin = Pin::new(&mut self.rows, taken.seq, taken.leaf);
        if let Some(note) = note {
            return self.pins.join(pin, note);
        }
        self.rows.add(Table::Standing, row![taken.seq, Value::Bytes(taken.bytes)]);
        self.pins.standing = Some(pin);
        pin
    }

    /// Replaces the `rounds` row of an event's round, as of the event's last result.
    fn file_round(&mut self, decided: &Decided, last: u64, note: Option<&mut RoundNote>) {
        let (id, note) = (decided.event.round, note.unwrap_or(&mut self.standing));
        let status = match decided.status {
            Status::Unopened => None,
            Status::Open => Some("open"),
            Status::Closed => Some("closed"),
            Status::Voided => Some("voided"),
        };
        let hash = Wrapping(note.row);
        self.rows.remove(Table::Rounds, Replaceable { seq: note.last, hash });
        if id.is_none() || note.is_open {
            self.state_rounds -= hash;
        }
        let opened = note.opening.map(|opening| opening.seq);
        let hash = self.rows.add(Table::Rounds, row![id.unwrap_or_default(), last, opened, status]);
        (note.last, note.row) = (last, hash.0);
        self.pins.set_open(note, decided.status == Status::Open);
        if id.is_none() || note.is_open {
            self.state_rounds += hash;
        }
    }

    fn publish_rules(&mut self, rules: Option<&Arc<PublishedRules>>) {
        let before = std::mem::replace(&mut self.rules, rules.cloned());
        let is_known =
            |code| before.as_ref().is_some_and(|it| it.rules.currencies.contains_key(code));
        if rules.is_some_and(|it| !it.rules.currencies.keys().all(is_known)) {
            self.hours.file(Matter::Currencies, 0, 0);
        }
    }

    fn figures(&mut self, pin: Pin) {
        self.pins.figures = Some(self.pins.with_cause(pin));
        let before = std::mem::replace(&mut self.last_figures, self.hours.moment);
        self.hours.file_since(Matter::Jackpot, before);
    }
}

impl Observer for Draft {
    fn event(&mut self, taken: Taken, decided: &Decided, mut note: Option<&mut RoundNote>) {
        let Decided { event, landing, ruling, caused, pit, .. } = *decided;
        let (seq, last) = (taken.seq, taken.seq + caused);
        self.hours.begin_event(&mut self.rows, (seq, last), event.at, landing);
        let pin = self.join(taken, note.as_deref_mut());
        self.pins.push_cause(pin);
        match (ruling, &event.body, note.as_deref_mut()) {
            (Ruling::Accepted, Body::RoundOpened(_), Some(note)) => {
                let (at, arrival_hour) = (event.at.0, self.hours.moment.arrival);
                note.opening = Some(Opening { seq, at, arrival_hour });
            }
            (Ruling::Accepted, Body::RulesPublished(_), _) => {
                self.publish_rules(pit.rules.as_ref());
            }
            (Ruling::Accepted, Body::ControlsPublished(_), _) => self.pins.controls = Some(pin),
            _ => {}
        }
        lookups::event(&mut self.rows, seq, event, ruling);
        self.file_round(decided, last, note);
    }

    fn result(&mut self, taken: Taken, result: &PendingResult, note: Option<&mut RoundNote>) {
        let opening = note.as_ref().and_then(|note| note.opening);
        let (seq, pin) = (taken.seq, self.join(taken, note));
        self.pins.push_result(pin);
        lookups::result(&mut self.rows, seq, result, opening.map(|opening| Time(opening.at)));
        match &result.effect {
            Effect::Jackpot(change) => {
                self.figures(pin);
                if change.rules == result.cause {
                    self.pins.rules = Some(self.pins.with_cause(pin));
                }
            }
            Effect::Revision(revision) => {
                self.figures(pin);
                if let Some(it) = opening.filter(|_| revision.number == 1) {
                    let opened = Moment::new(Time(it.at), Some(it.arrival_hour));
                    self.hours.file_since(Matter::Rounds, opened);
                }
            }
            Effect::Instruction(it) => {
                self.rows.add(Table::Instructions, row![u64::from(it.id.as_fields().0), seq]);
                self.rows.add(Table::Wallets, row![&*it.payee.operator, it.seq, seq]);
                self.holds.note(&mut self.rows, &mut self.hours, it, self.pins.with_cause(pin));
            }
        }
    }

    fn other(&mut self, taken: Taken, entry: &Entry) {
        let pin = Pin::new(&mut self.rows, taken.seq, taken.leaf);
        self.pins.push_cause(pin);
        self.pins.genesis.get_or_insert(pin);
        if let Some(text) = entry.string("text") {
            lookups::malformed(&mut self.rows, taken.seq, text);
        }
    }

    fn subtree(&mut self, level: u32, position: u64, hash: &Hash) {
        if level >= LOWEST_NODE {
            self.rows.add(Table::Nodes, row![u64::from(level), position, Value::Bytes(hash)]);
        }
    }
}
