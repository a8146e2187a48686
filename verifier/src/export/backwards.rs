//! An export that lists its newest entry first is put aside whole, and then taken last to first.

use std::collections::BTreeMap;
use std::io::Write;

use super::Fault;
use super::lanes::Dealer;
use super::records::{Record, Records};
use crate::audit::spill::Spill;
use crate::fingerprint::Fingerprint;
use crate::json::{Dialect, Json};

/// Deals all the records, or those up to a fault.
pub fn deal_in_order(mut records: Records, dealer: &mut Dealer) -> Result<(), Fault> {
    let Some(first) = records.next()? else { return Ok(()) };
    if place_of(first.bytes).is_some_and(|(_, seq)| seq > 1) {
        let mut pile = Pile::default();
        pile.add(first.bytes)?;
        let fault = pile.add_all(&mut records).err();
        return pile.deal(fault, dealer);
    }
    dealer.deal(first)?;
    while let Some(record) = records.next()?.filter(|_| !dealer.has_fault()) {
        dealer.deal(record)?;
    }
    Ok(())
}

fn place_of(record: &[u8]) -> Option<(String, u64)> {
    let text = String::from_utf8_lossy(record);
    let json = Json::parse(&text, Dialect::PLAIN).ok()?;
    let seq = json.get("seq")?.integer().filter(|&seq| seq >= 1)?;
    Some((json.get("pit")?.string()?.to_owned(), seq))
}

#[derive(Default)]
struct Pile {
    spill: Spill,
    /// Where each record lies, and whether it repeats its pit's record before it.
    records: Vec<(u64, bool)>,
    last_of_pit: BTreeMap<String, (u64, Fingerprint)>,
    has_fallen: bool,
    is_not_backwards: bool,
}

impl Pile {
    fn add_all(&mut self, records: &mut Records) -> Result<(), Fault> {
        while let Some(record) = records.next()? {
            self.add(record.bytes)?;
        }
        Ok(())
    }

    fn add(&mut self, record: &[u8]) -> Result<(), Fault> {
        let mut is_repeat = false;
        if let Some((pit, seq)) = place_of(record) {
            let this = (seq, Fingerprint::of_bytes(record));
            if let Some(last) = self.last_of_pit.insert(pit, this) {
                is_repeat = this == last;
                self.has_fallen |= seq <= last.0;
                self.is_not_backwards |= seq >= last.0 && !is_repeat;
            }
        } else {
            self.is_not_backwards = true;
        }
        self.records.push((self.spill.put(|out| out.write_all(record))?, is_repeat));
        Ok(())
    }

    fn deal(mut self, fault: Option<Fault>, dealer: &mut Dealer) -> Result<(), Fault> {
        if fault.is_some() && self.has_fallen {
            self.records.clear();
        } else if fault.is_none() && !self.is_not_backwards {
            self.records.retain(|&(_, is_repeat)| !is_repeat);
            self.records.reverse();
        }
        for (place, _) in self.records {
            if dealer.has_fault() {
                break;
            }
            dealer.deal(Record { bytes: &self.spill.get(place)?, line_at: None })?;
        }
        fault.map_or(Ok(()), Err)
    }
}
