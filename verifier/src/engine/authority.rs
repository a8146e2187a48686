//! Whose signatures an event needs under controls.

use super::{Pit, Round, Status};
use crate::proofs::VerifierKey;
use crate::records::{Body, Controls, Event, Officer, Signed};

/// Its signatures, if it is for this deployment and was not overtaken by new controls.
pub fn current<'e>(pit: &Pit, event: &'e Event) -> Option<&'e Signed<'e>> {
    let accepted = pit.controls.as_ref().map_or(0, |controls| controls.number);
    event.signed.as_deref().filter(|signed| {
        pit.controls.as_ref().is_none_or(|controls| controls.origin == signed.origin)
            && signed.under.is_none_or(|under| under == accepted)
    })
}

/// The officers of these controls whose signatures of the event count, in their order.
pub fn signing_officers<'c>(pit: &Pit, controls: &'c Controls, event: &Event) -> Vec<&'c Officer> {
    let Some(signed) = current(pit, event) else { return Vec::new() };
    let counts = |it: &&Officer| it.may.contains(&event.kind) && signed.signers.contains(&it.key);
    controls.officers.iter().filter(counts).collect()
}

/// The first key of the round's table that has signed the event.
pub fn signing_table<'p>(pit: &'p Pit, round: &Round, event: &Event) -> Option<&'p VerifierKey> {
    let keys = pit.controls()?.table_keys.as_ref()?.get(round.table.as_deref()?)?;
    let signed = current(pit, event)?;
    keys.iter().find(|key| signed.signers.contains(key))
}

/// Only for a pit that has controls, or for its first controls.
pub fn has_authority(pit: &Pit, round: &Round, event: &Event) -> bool {
    let two_officers = |controls| signing_officers(pit, controls, event).len() >= 2;
    let is_approved = |controls| {
        event.approval.as_ref().is_none_or(|approval| {
            let officers = signing_officers(pit, controls, event);
            let has_signed = |name| officers.iter().any(|officer| officer.key.name == name);
            has_signed(approval.requested_by) && has_signed(approval.approved_by)
        })
    };
    match (&event.body, pit.controls()) {
        (Body::ControlsPublished(new), old) => is_approved(old.unwrap_or(new)) && two_officers(new),
        (Body::RoundClosed { deals }, Some(controls)) => {
            controls.table_keys.is_none()
                || round.status == Status::Unopened
                || (deals.is_some()
                    && (signing_table(pit, round, event).is_some() || two_officers(controls)))
        }
        (_, controls) => controls.is_some_and(is_approved),
    }
}
