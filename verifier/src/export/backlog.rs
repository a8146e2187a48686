//! Records that wait on disk until the export has ended.
//!
//! In an export that interleaves very many pits, each record would need a round that had just been
//! spilt. Pits do not depend on each other, so once memory is crowded, a pit that takes turns with
//! others is put aside, and is later audited in one go.

use std::io::Write;

use foldhash::HashMap;

use super::reader::Reader;
use super::routing::pit_of;
use crate::audit::spill::{Spill, failure};
use crate::findings::Error;

#[derive(Default)]
pub struct Backlog {
    spill: Spill,
    /// Where each pit's records lie, in their order.
    places: HashMap<Box<[u8]>, Vec<u64>>,
    /// That of the record before, if that was looked at.
    last_pit: Option<Vec<u8>>,
}

impl Backlog {
    /// Puts a record aside if it should wait, and says whether it did.
    pub fn keeps(&mut self, number: u64, record: &[u8], reader: &Reader) -> Result<bool, Error> {
        if self.places.is_empty() && !reader.is_crowded() {
            self.last_pit = None;
            return Ok(false);
        }
        let pit = pit_of(record);
        let follows_another = self.last_pit.replace(pit.to_vec()).is_some_and(|last| last != *pit);
        let must_wait = self.places.contains_key(&*pit)
            || (follows_another && reader.is_crowded() && reader.has_met(&pit));
        if must_wait {
            let place = self.spill.put(|out| {
                out.write_all(&number.to_le_bytes()).and_then(|()| out.write_all(record))
            })?;
            self.places.entry(pit.into()).or_default().push(place);
        }
        Ok(must_wait)
    }

    /// Each record with its number in the export, one pit after another.
    pub fn into_records(self) -> impl Iterator<Item = Result<(u64, Vec<u8>), Error>> {
        let Self { mut spill, places, .. } = self;
        places.into_values().flatten().map(move |place| {
            let piece = spill.get(place)?;
            let (number, record) = piece.split_first_chunk().ok_or_else(|| failure("it is cut"))?;
            Ok((u64::from_le_bytes(*number), record.to_vec()))
        })
    }
}
