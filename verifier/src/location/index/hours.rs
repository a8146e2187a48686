//! The `hours` rows.

use std::collections::BTreeMap;

use super::rows::{Rows, Table, row};
use crate::entries::Arrival;
use crate::records::Time;
use crate::words::{Word, words};

const MILLISECONDS: u64 = 3_600_000;
const ARRIVALS: std::ops::Range<i64> = 1..100_000_000_000_000;
/// No row spans two stretches of this many entries.
const STRETCH: u64 = 256;
const FAN: u64 = 16;

words! {
    Matter {
        Events = "events",
        Unstamped = "unstamped",
        Currencies = "currencies",
        Rounds = "rounds",
        Holds = "holds",
        Jackpot = "jackpot",
    }
}

/// An event's two hours. One without an arrival has its date for that.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moment {
    date: u64,
    pub arrival: u64,
}

impl Moment {
    pub fn new(at: Time, arrival: Option<u64>) -> Self {
        let date = at.0.unsigned_abs() / 1000 / MILLISECONDS;
        Self { date, arrival: arrival.unwrap_or(date) }
    }
}

#[derive(Debug, Default)]
pub struct Hours {
    /// That of the event in hand.
    pub moment: Moment,
    /// Its `seq`, and that of its last result.
    entries: (u64, u64),
    /// The present stretch's first and last entries, by matter, level and bucket.
    filed: BTreeMap<(Matter, u64, u64), (u64, u64)>,
}

impl Hours {
    pub fn begin_event(
        &mut self,
        rows: &mut Rows,
        entries: (u64, u64),
        at: Time,
        landing: Option<Arrival>,
    ) {
        if entries.0.div_ceil(STRETCH) != self.entries.0.div_ceil(STRETCH) {
            self.flush(rows);
        }
        let arrived = landing.map(|it| it.arrived_ms).filter(|it| ARRIVALS.contains(it));
        let arrival = arrived.map(|it| it.unsigned_abs() / MILLISECONDS);
        (self.moment, self.entries) = (Moment::new(at, arrival), entries);
        self.file(Matter::Events, 0, self.moment.date);
        match arrival {
            Some(hour) => self.file(Matter::Events, 0, hour),
            None => self.file(Matter::Unstamped, 0, 0),
        }
    }

    /// Files the event in hand.
    pub fn file(&mut self, matter: Matter, level: u64, bucket: u64) {
        self.filed.entry((matter, level, bucket)).or_insert(self.entries).1 = self.entries.1;
    }

    /// Files it between itself and an earlier event.
    pub fn file_since(&mut self, matter: Matter, earlier: Moment) {
        self.file_between(matter, earlier.date, self.moment.date);
        self.file_between(matter, earlier.arrival, self.moment.arrival);
    }

    fn file_between(&mut self, matter: Matter, one: u64, other: u64) {
        if one == other {
            return;
        }
        let (mut low, mut high) = (one.min(other), one.max(other) + 1);
        for level in 0.. {
            let (up, down) = (low.div_ceil(FAN), high / FAN);
            if up >= down {
                return (low..high).for_each(|bucket| self.file(matter, level, bucket));
            }
            let ends = (low..FAN * up).chain(FAN * down..high);
            ends.for_each(|bucket| self.file(matter, level, bucket));
            (low, high) = (up, down);
        }
    }

    pub fn flush(&mut self, rows: &mut Rows) {
        for ((matter, level, bucket), (first, last)) in std::mem::take(&mut self.filed) {
            rows.add(Table::Hours, row![matter.word(), level, bucket, first, last]);
        }
    }
}
