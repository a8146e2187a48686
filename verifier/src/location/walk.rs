//! Goes through one pit's volumes, and checks every file whatever was found in another.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::documents::{Contents, Manifest};
use super::frames::Unpacker;
use super::listing::Listing;
use super::names::{self, ENTRIES, INDEX, MANIFEST, missing, tampered};
use super::signers::Signers;
use super::volume::{Decider, Fault, Opened, WRONG_EDGE, recorded_tree};
use crate::findings::{Error, Finding, Verdict};
use crate::proofs::Trust;
use crate::proofs::merkle::Tree;

/// What a pit's volumes were found to be.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// The manifests that the findings name as lost or wrong.
    pub named: BTreeSet<PathBuf>,
    pub signers: Signers,
    /// The entries and events before the first fault in any file, if there was one.
    pub right: Option<(u64, u64)>,
    /// The first volume with a sound entries file that was not decided.
    pub first_undecided: Option<u64>,
}

pub struct Walk<'a> {
    pit: &'a str,
    listing: &'a Listing,
    trust: Option<&'a Trust>,
    decider: &'a mut Decider,
    unpacker: Unpacker,
    outcome: Outcome,
    /// Whether every entry so far was decided, and found right.
    is_deciding: bool,
    is_tampered: bool,
    /// A wrong entry under an unreadable manifest. It counts once a sound volume follows it.
    unvouched: Option<Fault>,
    /// The manifest of the volume before if it is readable, and its index if that is sound.
    before: Option<(Manifest, Option<Opened>)>,
}

impl<'a> Walk<'a> {
    pub fn run(
        pit: &'a str,
        listing: &'a Listing,
        trust: Option<&'a Trust>,
        decider: &'a mut Decider,
    ) -> Result<Outcome, Error> {
        let (unpacker, outcome, unvouched, before) = Default::default();
        let (is_deciding, is_tampered) = (true, false);
        let mut walk = Self {
            pit,
            listing,
            trust,
            decider,
            unpacker,
            outcome,
            is_deciding,
            is_tampered,
            unvouched,
            before,
        };
        let mut next = 1;
        for &number in &listing.numbers {
            walk.lost(next, number - 1)?;
            walk.volume(number)?;
            next = number + 1;
        }
        walk.lost(next, listing.finished)?;
        Ok(walk.outcome)
    }

    /// Volumes that have no file. However many they are, they get only a few findings.
    fn lost(&mut self, first: u64, last: u64) -> Result<(), Error> {
        if first <= last {
            self.volume(first)?;
        }
        if first < last {
            let path = self.listing.series.path(last, MANIFEST);
            let problem = format!("is missing, with all of volumes {first} to {last}");
            self.add(tampered(&path, problem));
            self.outcome.named.insert(path);
        }
        Ok(())
    }

    fn volume(&mut self, number: u64) -> Result<(), Error> {
        let before = self.before.take();
        let manifest = self.manifest(number, before.as_ref().map(|(manifest, _)| manifest))?;
        let entries = self.open(number, ENTRIES, manifest.as_ref().map(|it| &it.entries))?;
        if entries.is_none() {
            self.stop_counting(self.counts());
            self.is_deciding = false;
        }
        let index = self.open(number, INDEX, manifest.as_ref().map(|it| &it.index))?;

        if let Some(entries) = &entries {
            if manifest.is_some() {
                let fault = self.unvouched.take();
                self.add_fault(fault);
            }
            if self.is_deciding {
                self.decide(entries, manifest.as_ref())?;
            } else if let Some(manifest) = &manifest {
                self.outcome.first_undecided.get_or_insert(number);
                self.check_hashes(entries, manifest, before.as_ref())?;
            }
        }
        match (&manifest, &index) {
            (Some(manifest), Some(index)) if self.is_deciding => {
                let before = before.as_ref().map(|(manifest, _)| manifest);
                self.check_index(number, index, manifest, before)?;
            }
            _ => self.stop_counting(self.counts()),
        }
        self.before = manifest.map(|manifest| (manifest, index));
        Ok(())
    }

    fn manifest(
        &mut self,
        number: u64,
        before: Option<&Manifest>,
    ) -> Result<Option<Manifest>, Error> {
        let path = self.listing.series.path(number, MANIFEST);
        let manifest = match self.listing.manifest(self.pit, number)? {
            Ok(manifest) => manifest,
            Err(finding) => {
                self.stop_counting(self.counts());
                self.add(finding);
                self.outcome.named.insert(path);
                return Ok(None);
            }
        };
        let is_linked = before.is_some_and(|before| manifest.follows(before));
        if before.is_some() && !is_linked {
            let earlier = self.listing.series.path(number - 1, MANIFEST);
            self.stop_counting(self.counts());
            self.add(tampered(&earlier, format!("is not what {} follows", path.display())));
            self.outcome.named.insert(earlier);
            self.is_deciding &= manifest.first == self.counts().0 + 1;
        }
        if let Some(trust) = self.trust {
            self.outcome.signers.note(trust, path, &manifest.signer, is_linked);
        }
        Ok(Some(manifest))
    }

    /// A file, if it is there and has any contents that its manifest gives.
    fn open(
        &mut self,
        number: u64,
        ending: &str,
        contents: Option<&Contents>,
    ) -> Result<Option<Opened>, Error> {
        let path = self.listing.series.path(number, ending);
        let Some(file) = names::open(&path)? else {
            self.add(missing(&path));
            return Ok(None);
        };
        let is_sound =
            contents.map_or(Ok(true), |it| names::has_contents(&file, it.bytes, &it.hash));
        if !is_sound.map_err(|cause| names::unreadable(&path, cause))? {
            self.add(tampered(&path, "is not the file that its manifest describes"));
            return Ok(None);
        }
        Ok(Some(Opened { path, file }))
    }

    fn decide(&mut self, entries: &Opened, manifest: Option<&Manifest>) -> Result<(), Error> {
        let before = self.counts();
        let fault = self.decider.decide(entries, manifest, &mut self.unpacker)?;
        self.is_deciding = fault.is_none();
        if let Some(Fault::Frames(_)) = fault {
            self.stop_counting(before);
        }
        match manifest {
            Some(_) => self.add_fault(fault),
            // The file may be of another format.
            None => self.unvouched = fault.filter(|it| matches!(it, Fault::Entries(_))),
        }
        Ok(())
    }

    fn check_hashes(
        &mut self,
        entries: &Opened,
        manifest: &Manifest,
        before: Option<&(Manifest, Option<Opened>)>,
    ) -> Result<(), Error> {
        let mut tree: Option<Tree> = None;
        if let (false, Some((before, Some(index)))) = (self.is_tampered, before) {
            let recorded = recorded_tree(&index.file, before, &mut self.unpacker);
            match recorded.and_then(|tree| Ok(tree.ok_or(WRONG_EDGE)?)) {
                Ok(recorded) => tree = Some(recorded),
                Err(flaw) => self.add(index.finding(flaw)?),
            }
        }
        if !self.is_tampered && self.decider.auditor.has_secret() {
            let fault = self.decider.check_hashes(entries, manifest, tree, &mut self.unpacker)?;
            self.add_fault(fault);
        }
        Ok(())
    }

    fn check_index(
        &mut self,
        number: u64,
        index: &Opened,
        manifest: &Manifest,
        before: Option<&Manifest>,
    ) -> Result<(), Error> {
        let Decider { auditor, draft, .. } = &mut *self.decider;
        let finding = match draft.check_index(auditor, manifest, &index.file, &mut self.unpacker) {
            Err(flaw) => index.finding(flaw)?,
            Ok(()) if draft.has_runs(manifest, before) => return Ok(()),
            Ok(()) => tampered(&self.listing.series.path(number, MANIFEST), "lists the wrong runs"),
        };
        self.add(finding);
        self.is_deciding = false;
        Ok(())
    }

    fn counts(&self) -> (u64, u64) {
        (self.decider.auditor.tree().size(), self.decider.auditor.events())
    }

    fn stop_counting(&mut self, counts: (u64, u64)) {
        self.outcome.right.get_or_insert(counts);
    }

    fn add_fault(&mut self, fault: Option<Fault>) {
        match fault {
            Some(Fault::Frames(finding)) => self.add(finding),
            Some(Fault::Entries(findings)) => findings.into_iter().for_each(|it| self.add(it)),
            None => {}
        }
    }

    fn add(&mut self, finding: Finding) {
        self.is_tampered |= finding.verdict == Verdict::Tampered;
        // What is only newer than this verifier is no fault of the pit's.
        let is_newer = finding.verdict == Verdict::Incomplete;
        self.outcome.findings.push(if is_newer { finding } else { finding.of_pit(self.pit) });
    }
}
