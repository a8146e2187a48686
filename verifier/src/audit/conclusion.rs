//! The checks that follow a pit's entries: its checkpoints, and then its root.

use super::{PitAuditor, PitReport};
use crate::entries::is_stray;
use crate::findings::{Finding, Notice, Verdict};
use crate::proofs::{Checkpoint, Trust, VerifierKey};

/// What the user gave an audit.
#[derive(Debug, Default)]
pub struct Request {
    pub pit: Option<String>,
    pub checkpoints: Vec<Checkpoint>,
    pub trust: Option<Trust>,
    pub roots: Vec<VerifierKey>,
}

impl Request {
    pub fn wants(&self, pit: &str) -> bool {
        self.pit.as_ref().is_none_or(|only| only == pit)
    }

    pub fn checkpoints_of<'a>(&'a self, pit: &'a str) -> impl Iterator<Item = &'a Checkpoint> {
        self.checkpoints.iter().filter(move |checkpoint| checkpoint.pit == pit)
    }

    pub fn auditor_for(&self, pit: &str) -> PitAuditor {
        PitAuditor::new(pit, self.checkpoints_of(pit).map(|checkpoint| checkpoint.size))
    }
}

impl PitAuditor {
    /// The pit's report, given what its entries and files were found to have wrong. The auditor
    /// must have been told the checkpoints' sizes.
    pub fn report(
        &self,
        mut findings: Vec<Finding>,
        trust: Option<&Trust>,
        checkpoints: &[&Checkpoint],
    ) -> PitReport {
        if findings.is_empty() && self.awaits_results() {
            let finding = Finding::incomplete("The ledger ends here, among an event's results.");
            findings.push(finding.at(&self.name, self.tree.size()));
        }
        let mut report = PitReport {
            pit: self.name.clone(),
            entries: self.tree.size(),
            events: self.events,
            findings,
            notices: self.arrivals.notices.clone(),
            ..PitReport::default()
        };
        if let Some(trust) = trust.filter(|_| report.findings.is_empty()) {
            let fault = self.check_checkpoints(trust, checkpoints, &mut report).err();
            report.findings.extend(fault);
        }
        report.root = self.tree.root().filter(|_| report.findings.is_empty());
        report
    }

    fn check_checkpoints(
        &self,
        trust: &Trust,
        checkpoints: &[&Checkpoint],
        report: &mut PitReport,
    ) -> Result<(), Finding> {
        let (pit, size) = (&self.name, self.tree.size());
        if checkpoints.is_empty() && !is_stray(pit) {
            return Err(Finding::incomplete(format!(
                "No checkpoint that can be believed covers pit {pit}. Give one with --checkpoint, \
                 or audit only another pit with --pit."
            )));
        }
        let believed = checkpoints.iter().map(|&it| Ok((it, trust.believe(it)?)));
        let mut believed = believed.collect::<Result<Vec<_>, Finding>>()?;
        believed.sort_by_key(|(checkpoint, _)| checkpoint.size);
        for (checkpoint, belief) in believed {
            let too_few = || {
                Finding::incomplete(format!(
                    "{checkpoint} covers more than the {size} that are here."
                ))
            };
            let root = self.roots.get(&checkpoint.size).copied().flatten();
            checkpoint.check_root(&root.ok_or_else(too_few)?)?;
            report.covered = Some((checkpoint.size, belief));
        }
        Ok(())
    }

    /// Checks, last of all, that one of these keys vouched for the pit's first controls.
    pub fn check_roots(&self, roots: &[VerifierKey], report: &mut PitReport) {
        if roots.is_empty() || report.verdict() != Verdict::Verified || is_stray(&self.name) {
            return;
        }
        let Some((seq, signers)) = &self.first_controls else {
            let notice = format!("Pit {} has no controls, so no root vouches for it.", self.name);
            return report.root_notice =
                Some(Notice { notice, pit: Some(self.name.clone()), seq: None });
        };
        report.rooted_in =
            signers.iter().find(|key| roots.contains(key)).map(|key| key.name.clone());
        if report.rooted_in.is_none() {
            let problem = "No root that you gave has signed these first controls as their origin.";
            report.root_finding = Some(Finding::mismatch(problem).at(&self.name, *seq));
        }
    }
}
