//! A volume's index, as `docs/reference/specification/index.md` says.
//!
//! A run may have tens of millions of rows, so none is kept. The [`Draft`] adds up a keyed hash of
//! each row that the entries give. The recorded rows must be in strict order, and have the same sum.

mod draft;
mod holds;
mod hours;
mod lookups;
mod message_pack;
mod pages;
mod pins;
mod rows;
mod state;

use std::fs::File;

pub use draft::Draft;
pub use rows::Key;
pub use state::recorded_edge;

use super::documents::{Manifest, Run};
use super::frames::{Flaw, Unpacker};
use crate::audit::PitAuditor;

impl Draft {
    /// Compares the state and the rows of the volume that has just ended with its index file.
    pub fn check_index(
        &mut self,
        auditor: &PitAuditor,
        manifest: &Manifest,
        file: &File,
        unpacker: &mut Unpacker,
    ) -> Result<(), Flaw> {
        unpacker.with_frame(file, manifest.state, |frame| state::check(self, auditor, frame))?;
        let root = manifest.runs.last().ok_or("has no run")?.root;
        pages::check(self, auditor, root, file, unpacker)
    }

    /// Whether a manifest lists the right runs, as far as is known without the one before it.
    pub fn has_runs(&self, manifest: &Manifest, before: Option<&Manifest>) -> bool {
        let Some((own, older)) = manifest.runs.split_last() else { return false };
        let (volume, run) = (self.rows.volume, self.rows.run());
        let is_kept = |it: &&Run| it.volume <= volume - run.volumes;
        let has_older = match before {
            Some(before) => before.runs.iter().filter(is_kept).eq(older),
            None => older.is_empty() == (volume == run.volumes),
        };
        has_older && (own.volume, own.first, own.last) == (volume, run.first, manifest.last)
    }
}
