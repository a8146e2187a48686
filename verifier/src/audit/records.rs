//! Entries that no engine decides. They are copied, once it is clear that they could be so.

use super::arrivals::Seen;
use super::diagnosis::Unwritable;
use crate::engine::Pit;
use crate::entries::write::{self, Head};
use crate::entries::{Entry, MalformedRecord, is_stray, secret_in, stray_ledger};
use crate::records::values::is_pit;
use crate::records::{Record, pit_named_by};

fn require(holds: bool, otherwise: &str) -> Result<(), Unwritable> {
    if holds { Ok(()) } else { Err(Unwritable::because(otherwise)) }
}

fn misshapen() -> Unwritable {
    Unwritable::because("It lacks a field that its kind has.")
}

pub fn genesis(body: &mut Vec<u8>, head: Head, entry: &Entry) -> Result<Seen, Unwritable> {
    let (secret, source) = (secret_in(&entry.fields).ok_or_else(misshapen)?, entry.source());
    let exists = source.as_ref().is_none_or(|source| source.partition < source.partitions);
    require(exists, "Its source is a partition that does not exist.")?;
    let is_its_stray = source.as_ref().is_some_and(|it| head.pit == stray_ledger(it.partition));
    require(is_pit(head.pit) || is_its_stray, "No pit or stray ledger can have this name.")?;
    write::genesis(body, head, &secret, source.as_ref());
    Ok(Seen::Genesis(source))
}

pub fn forward(body: &mut Vec<u8>, head: Head, entry: &Entry) -> Result<Seen, Unwritable> {
    let forward = entry.forward().ok_or_else(misshapen)?;
    let (arrival, to_partition) = (forward.arrival, forward.to_partition);
    require(
        head.pit == stray_ledger(arrival.partition),
        "It is not in its partition's stray ledger.",
    )?;
    require(is_pit(forward.to_pit), "It forwards a record to what is no pit's name.")?;
    require(to_partition != arrival.partition, "It forwards a record to its own partition.")?;
    write::forward(body, head, &forward);
    Ok(Seen::Forward { arrival, to_pit: forward.to_pit.to_owned(), to_partition })
}

pub fn malformed(
    body: &mut Vec<u8>,
    head: Head,
    pit: &Pit,
    entry: &Entry,
) -> Result<Seen, Unwritable> {
    let record = entry.malformed_record().ok_or_else(misshapen)?;
    // A worker with a root keeps there whatever would have started a pit, well formed or not.
    let is_of_no_pit_yet = is_stray(head.pit) && entry.engine == 2;
    let owner = owner(&record, head.pit);
    if record.whole.is_none() {
        let belongs = match (is_stray(head.pit), is_of_no_pit_yet) {
            (_, true) => owner.is_some(),
            (true, _) => owner.is_none(),
            (false, _) => owner.as_deref() == Some(head.pit),
        };
        require(
            is_of_no_pit_yet || !is_well_formed(&record, pit),
            "It calls a well-formed event malformed.",
        )?;
        require(belongs, "Its record belongs in another ledger.")?;
    }
    let engine = if is_of_no_pit_yet { 2 } else { pit.engine() };
    write::malformed(body, Head { engine, ..head }, pit, &record);
    Ok(Seen::stray_record(&record.delivery, owner.filter(|_| is_stray(head.pit)).map(Into::into)))
}

fn is_well_formed(record: &MalformedRecord, pit: &Pit) -> bool {
    let record = record.value.as_deref().and_then(|value| Record::parse(value).ok());
    record.is_some_and(|record| {
        record.event().is_ok_and(|event| event.signed.is_none() || pit.controls.is_some())
    })
}

/// The pit that its body names, or else its key. An entry leaves out a key that is its pit's name.
fn owner(record: &MalformedRecord, ledger: &str) -> Option<String> {
    let key = Some(record.delivery.key.unwrap_or(ledger)).filter(|key| is_pit(key));
    record.value.as_deref().and_then(pit_named_by).or(key.map(str::to_owned))
}
