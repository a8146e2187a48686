//! The checks of one volume's entries and index, once their files are known to be the signed ones.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::documents::Manifest;
use super::frames::{Flaw, Part, Unpacker};
use super::index::{Draft, recorded_edge};
use super::names::{tampered, unreadable};
use super::watermarks::Landings;
use crate::audit::{PitAuditor, Workspace};
use crate::findings::{Error, Failure, Finding};
use crate::proofs::merkle::Tree;

pub struct Opened {
    pub path: PathBuf,
    pub file: File,
}

impl Opened {
    pub fn finding(&self, flaw: Flaw) -> Result<Finding, Error> {
        match flaw {
            Flaw::Wrong(problem) => Ok(tampered(&self.path, problem)),
            Flaw::Unreadable(cause) => Err(unreadable(&self.path, cause)),
        }
    }
}

pub enum Fault {
    /// The entries file is not frames of the right number of lines, so none of it counts.
    Frames(Finding),
    Entries(Vec<Finding>),
}

/// Takes a pit's volumes in order, from the first.
pub struct Decider {
    pub auditor: PitAuditor,
    pub landings: Landings,
    pub draft: Draft,
    pub workspace: Workspace,
}

impl Decider {
    /// Decides the next volume's entries. Without its manifest, they are checked only in themselves.
    pub fn decide(
        &mut self,
        entries: &Opened,
        manifest: Option<&Manifest>,
        unpacker: &mut Unpacker,
    ) -> Result<Option<Fault>, Error> {
        let Self { auditor, landings, draft, workspace } = self;
        draft.begin_volume();
        let fault = read(entries, manifest, unpacker, |part| {
            match part {
                Part::Block { span, lines } => draft.block(span, lines),
                Part::Line(line) => {
                    let is_result = auditor.awaits_results();
                    auditor.take(line, workspace, draft)?;
                    landings.note(auditor, is_result);
                }
            }
            Ok(())
        })?;
        draft.end_volume();
        let (None, Some(manifest)) = (&fault, manifest) else { return Ok(fault) };
        let finding = if auditor.awaits_results() {
            Some(tampered(&entries.path, "ends among an event's results"))
        } else {
            wrong_root(&entries.path, auditor.tree(), manifest)
        };
        Ok(finding.map(|finding| Fault::Entries(vec![finding])))
    }

    /// Checks what can be of a volume that cannot be decided, because an earlier one was not: each
    /// entry's place and hash, and the root if the tree before it is known.
    pub fn check_hashes(
        &self,
        entries: &Opened,
        manifest: &Manifest,
        mut tree: Option<Tree>,
        unpacker: &mut Unpacker,
    ) -> Result<Option<Fault>, Error> {
        let mut seq = manifest.first;
        let fault = read(entries, Some(manifest), unpacker, |part| {
            if let Part::Line(line) = part {
                let leaf = self.auditor.check_undecided(seq, line)?;
                tree.iter_mut().for_each(|tree| tree.push(leaf, |_, _, _| {}));
                seq += 1;
            }
            Ok(())
        })?;
        let wrong_root = || wrong_root(&entries.path, &tree?, manifest);
        Ok(fault.or_else(|| wrong_root().map(|finding| Fault::Entries(vec![finding]))))
    }
}

/// Gives `take` the file's parts until it fails. A fault in any frame outranks that.
fn read(
    entries: &Opened,
    manifest: Option<&Manifest>,
    unpacker: &mut Unpacker,
    mut take: impl FnMut(Part) -> Result<(), Failure>,
) -> Result<Option<Fault>, Error> {
    let (count, mut outcome) = (manifest.map(|it| it.last - it.first + 1), Ok(()));
    let framing = unpacker.entries(&entries.file, count, |part| {
        if outcome.is_ok() {
            outcome = take(part);
        }
    });
    match (framing, outcome) {
        (_, Err(Failure::Error(error))) => Err(error),
        (Err(flaw), _) => Ok(Some(Fault::Frames(entries.finding(flaw)?))),
        (_, Err(Failure::Findings(mut findings))) => {
            let place = format!(" It is in {}.", entries.path.display());
            findings.iter_mut().for_each(|finding| finding.problem.push_str(&place));
            Ok(Some(Fault::Entries(findings)))
        }
        (Ok(()), Ok(())) => Ok(None),
    }
}

fn wrong_root(path: &Path, tree: &Tree, manifest: &Manifest) -> Option<Finding> {
    (tree.root() != Some(manifest.checkpoint.root))
        .then(|| tampered(path, "does not give the root of its manifest's checkpoint"))
}

/// The tree at the end of a volume, as its index records it. It is `None` if the edge has the wrong
/// number of hashes.
pub fn recorded_tree(
    index: &File,
    manifest: &Manifest,
    unpacker: &mut Unpacker,
) -> Result<Option<Tree>, Flaw> {
    Ok(Tree::with_edge(manifest.last, unpacker.with_frame(index, manifest.state, recorded_edge)?))
}

pub const WRONG_EDGE: &str = "has a state whose `edge` is not that of so many entries";
