//! The `holds` rows.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::hours::{Hours, Matter, Moment};
use super::pins::Caused;
use super::rows::{Replaceable, Rows, Sum, Table, row};
use crate::engine::{Instruction, InstructionKind};

#[derive(Debug)]
struct Hold {
    begun: Caused,
    latest: Caused,
    began: Moment,
    forfeit: Option<u64>,
    row: Sum,
}

#[derive(Debug, Default)]
pub struct Holds {
    unresolved: BTreeMap<Uuid, Box<Hold>>,
    /// A later revision still names these, as it does not a hold that was released.
    forfeited: BTreeMap<Uuid, Box<Hold>>,
}

impl Holds {
    pub fn note(&mut self, rows: &mut Rows, hours: &mut Hours, it: &Instruction, entry: Caused) {
        let Some(id) = it.hold else { return };
        let mut hold = match self.unresolved.remove(&id).or_else(|| self.forfeited.remove(&id)) {
            Some(hold) => {
                hours.file_since(Matter::Holds, hold.began);
                let (seq, hash) = (hold.latest.result.seq, hold.row);
                rows.remove(Table::Holds, Replaceable { seq, hash });
                hold
            }
            None => {
                let (began, row) = (hours.moment, Sum::default());
                Box::new(Hold { begun: entry, latest: entry, began, forfeit: None, row })
            }
        };
        let seq = entry.result.seq;
        let (resolved, status, kept_in) = match (it.occasion.kind, hold.forfeit) {
            (InstructionKind::Release, _) => (Some(seq), "released", None),
            (InstructionKind::Forfeit, _) => (Some(seq), "forfeited", Some(&mut self.forfeited)),
            (_, Some(forfeit)) => (Some(forfeit), "forfeited", Some(&mut self.forfeited)),
            _ if it.withheld == 0 => (None, "empty", Some(&mut self.unresolved)),
            _ => (None, "waiting", Some(&mut self.unresolved)),
        };
        let (name, begun) = (id.to_string(), hold.begun.result.seq);
        hold.row = rows.add(Table::Holds, row![&*name, begun, seq, resolved, status]);
        (hold.latest, hold.forfeit) = (entry, resolved);
        if let Some(holds) = kept_in {
            holds.insert(id, hold);
        }
    }

    /// Of the rows that the state repeats.
    pub fn in_state(&self) -> Sum {
        self.unresolved.values().map(|hold| hold.row).sum()
    }

    pub fn pinned(&self) -> impl Iterator<Item = Caused> {
        self.unresolved.values().flat_map(|hold| [hold.begun, hold.latest])
    }
}
