//! Checks one round's evidence, as `docs/reference/evidence-format.md` says.

mod belief;
mod chain;
mod file;
mod one_player;
pub mod outcome;
mod proven;
mod replay;
mod report;

pub use file::LARGEST_EVIDENCE;
pub use report::{Chained, Fault, Report};

use crate::findings::{Error, Finding};
use crate::proofs::{Checkpoint, Trust};
use chain::Chain;
use file::{Evidence, Unread};

/// The first fault, which ends the check.
#[derive(Debug)]
struct Stop {
    fault: Fault,
    findings: Vec<Finding>,
}

impl Fault {
    fn stop(self, finding: Finding) -> Stop {
        Stop { fault: self, findings: vec![finding] }
    }
}

/// `given` are checkpoints that the user has from elsewhere. `name` is for sentences.
pub fn verify(
    name: &str,
    file: Vec<u8>,
    trust: &Trust,
    given: &[Checkpoint],
) -> Result<Report, Error> {
    let mut report = Report::default();
    let checked = match Evidence::read(file) {
        Ok(evidence) => check(evidence, trust, given, &mut report),
        Err(Unread::Stop(stop)) => Err(stop),
        Err(Unread::Invalid(problem)) => {
            return Err(Error::BadInput(format!("{name} is not an evidence file: {problem}.")));
        }
    };
    if let Err(stop) = checked {
        report.add(stop);
    }
    Ok(report)
}

fn check(
    evidence: Evidence,
    trust: &Trust,
    given: &[Checkpoint],
    report: &mut Report,
) -> Result<(), Stop> {
    report.subject = Some((evidence.pit.clone(), evidence.round.clone()));
    let (checkpoint, belief) = belief::believe(&evidence, trust, given, report)?;
    let chain = Chain::of(evidence, &checkpoint)?;
    report.chained = Some(Chained {
        ends_early: chain.ends_early(),
        last: chain.last,
        entries: chain.entries.len(),
        player: chain.player.as_ref().map(|player| player.name.clone()),
        has_controls: !chain.controls.is_empty(),
        checkpoint,
        belief,
    });
    let outcome = replay::replay(&chain)?;
    report.outcome = report.findings.is_empty().then_some(outcome);
    Ok(())
}
