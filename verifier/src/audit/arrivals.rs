//! The notices about where and when a pit's records arrived.

use std::collections::BTreeMap;

use crate::entries::{Arrival, Delivery, Source};
use crate::findings::Notice;

const MOST_UNSENT: usize = 100;

/// What is noted of an entry once it has proved right.
#[derive(Debug)]
pub enum Seen {
    Genesis(Option<Source>),
    /// `stray_of` is the pit that a stray ledger's record names.
    Record {
        arrival: Option<Arrival>,
        forwarded: Option<Arrival>,
        stray_of: Option<Box<str>>,
    },
    Forward {
        arrival: Arrival,
        to_pit: String,
        to_partition: u32,
    },
    Result,
}

impl Seen {
    pub fn record(delivery: &Delivery) -> Self {
        Self::stray_record(delivery, None)
    }

    pub fn stray_record(delivery: &Delivery, stray_of: Option<Box<str>>) -> Self {
        Self::Record { arrival: delivery.arrival, forwarded: delivery.forwarded, stray_of }
    }
}

#[derive(Debug, Default)]
pub struct Arrivals {
    pub source: Option<Source>,
    /// The `seq` of the first entry that is out of order.
    pub first_break: Option<u64>,
    pub notices: Vec<Notice>,
    /// Where the last record was read.
    pub landing: Option<Arrival>,
    /// The partition and offset of the last record.
    position: Option<(u32, i64)>,
    has_misdirected: bool,
    /// By the pit to which they were forwarded.
    sent: BTreeMap<String, Vec<Arrival>>,
    /// The first arrivals of the records that say they were forwarded, with their entries.
    claimed: Vec<(Arrival, u64, Option<Box<str>>)>,
}

impl Arrivals {
    pub(super) fn note(&mut self, pit: &str, seq: u64, seen: Seen) {
        match seen {
            Seen::Genesis(source) => {
                self.position = source.as_ref().map(|source| (source.partition, -1));
                self.source = source;
            }
            Seen::Record { arrival, forwarded, stray_of } => {
                self.advance(pit, seq, forwarded.or(arrival));
                self.claimed.extend(forwarded.and(arrival).map(|first| (first, seq, stray_of)));
            }
            Seen::Forward { arrival, to_pit, to_partition } => {
                self.advance(pit, seq, Some(arrival));
                let due = self.source.as_ref().and_then(|it| partition_of(&to_pit, it.partitions));
                if due != Some(to_partition) && !std::mem::replace(&mut self.has_misdirected, true)
                {
                    let notice = format!(
                        "It forwards a record to partition {to_partition}, which was not that of \
                         pit {to_pit} when this ledger began."
                    );
                    self.notices.push(Notice::at(pit, seq, notice));
                }
                self.sent.entry(to_pit).or_default().push(arrival);
            }
            Seen::Result => {}
        }
    }

    fn advance(&mut self, pit: &str, seq: u64, landing: Option<Arrival>) {
        self.landing = landing;
        let position = landing.map(|landing| (landing.partition, landing.offset));
        let is_in_order = match (std::mem::replace(&mut self.position, position), position) {
            (Some((partition, offset)), Some(next)) => next.0 == partition && next.1 > offset,
            (before, now) => before == now,
        };
        if !is_in_order && self.first_break.is_none() {
            self.first_break = Some(seq);
            let notice = "Its record does not follow the one before in Kafka, as after a restore.";
            self.notices.push(Notice::at(pit, seq, notice));
        }
    }
}

/// A notice for each record that says it was forwarded, though no stray ledger sent it.
pub fn unsent_forwards(pits: &[(&str, &Arrivals)]) -> Vec<Notice> {
    let (mut notices, mut more) = (Vec::new(), 0_u64);
    let mut unclaimed: BTreeMap<(&str, &Arrival), u64> = BTreeMap::new();
    for (to_pit, sent) in pits.iter().flat_map(|(_, arrivals)| &arrivals.sent) {
        sent.iter().for_each(|arrival| *unclaimed.entry((to_pit, arrival)).or_default() += 1);
    }
    for &(pit, arrivals) in pits {
        for (arrival, seq, stray_of) in &arrivals.claimed {
            match unclaimed.get_mut(&(stray_of.as_deref().unwrap_or(pit), arrival)) {
                Some(count @ 1..) => *count -= 1,
                _ if notices.len() < MOST_UNSENT => {
                    let notice = "It says that it was forwarded, but no stray ledger forwarded it.";
                    notices.push(Notice::at(pit, *seq, notice));
                }
                _ => more += 1,
            }
        }
    }
    if more > 0 {
        let notice = format!("No stray ledger forwarded {more} more that say they were forwarded.");
        notices.push(Notice { notice, pit: None, seq: None });
    }
    notices
}

/// As Kafka's default partitioner gives it, by MurmurHash2.
fn partition_of(pit: &str, partitions: u32) -> Option<u32> {
    let mix = |hash: u32| hash.wrapping_mul(0x5bd1_e995);
    let (words, rest) = pit.as_bytes().as_chunks();
    let mut hash = 0x9747_b28c ^ pit.len() as u32;
    for &word in words {
        let word = mix(u32::from_le_bytes(word));
        hash = mix(hash) ^ mix(word ^ word >> 24);
    }
    if !rest.is_empty() {
        hash = mix(hash ^ rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
    }
    hash = mix(hash ^ hash >> 13);
    ((hash ^ hash >> 15) & 0x7fff_ffff).checked_rem(partitions)
}
