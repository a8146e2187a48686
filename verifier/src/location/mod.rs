//! The audit of a location of volumes, as `docs/reference/specification/verdicts.md` says.
//!
//! Each pit is decided straight through from its entries files, and nothing is taken from an index.
//! So after a pit's first wrong or lost entry, its later volumes are checked only by their hashes.

mod checkpoints;
mod documents;
mod frames;
mod index;
mod listing;
mod names;
mod pits;
mod signers;
mod volume;
mod walk;
mod watermarks;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::audit::{PitReport, Report, Request, unsent_forwards};
use crate::findings::{Error, Failure, Finding, Notice};
use names::MANIFEST;
use pits::{Pit, Walked};
use watermarks::{SoundPits, Watermarks};

/// How long an archiver that is at work may take to finish a volume.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(50);

pub fn audit(location: &Path, request: &Request, cores: NonZeroUsize) -> Result<Report, Error> {
    if !location.join("pits").is_dir() {
        return Err(Error::BadInput(format!(
            "{} is not a location of volumes, since it has no folder pits.",
            location.display()
        )));
    }
    let watermarks = Watermarks::read(location)?;
    let pits = pits::list(location, request, watermarks.name_a_pit())?;
    let deadline = Instant::now() + PATIENCE;
    let audited: Vec<&Pit> = pits.iter().filter(|pit| pit.is_audited(request)).collect();
    let mut walked = match pits::walk_all(&audited, &watermarks, request, cores) {
        Ok(walked) => walked,
        Err(Failure::Findings(findings)) => return Ok(Report { findings, ..Report::default() }),
        Err(Failure::Error(error)) => return Err(error),
    };

    let volumes = audited.iter().map(|pit| pit.listing.finished).sum();
    let mut report = Report { volumes, ..Report::default() };
    let is_key_right = walked.iter().any(|pit| pit.outcome.signers.has_trusted);
    let mut named = BTreeSet::new();
    for pit in &mut walked {
        named.append(&mut pit.outcome.named);
        report.pits.push(pit_report(pit, request, is_key_right)?);
    }
    if request.pit.is_none() {
        let arrivals = walked.iter().map(|pit| (pit.auditor.name(), pit.auditor.arrivals()));
        report.notices = unsent_forwards(&arrivals.collect::<Vec<_>>());
    }

    let sound = walked.iter().zip(&report.pits).filter(|(_, report)| report.findings.is_empty());
    let sound: SoundPits = sound
        .map(|(it, _)| (it.auditor.name(), (it.auditor.arrivals().source.as_ref(), &it.landings)))
        .collect();
    let mut later = watermarks.check(location, request, (&sound, is_key_right), &mut named)?;
    later.extend(pits.iter().filter_map(|pit| unfinished(pit, &named, deadline)));
    later.into_iter().for_each(|finding| report.add(finding));
    if report.pits.is_empty() && request.trust.is_some() {
        report.add(Finding::incomplete("There are no volumes, so no checkpoint covers anything."));
    }
    if report.pits.is_empty() && report.findings.is_empty() {
        return Err(Error::BadInput(format!("There are no volumes at {}.", location.display())));
    }
    for (pit, pit_report) in walked.iter().zip(&mut report.pits) {
        pit.auditor.check_roots(&request.roots, pit_report);
    }
    Ok(report)
}

fn pit_report(pit: &mut Walked, request: &Request, is_key_right: bool) -> Result<PitReport, Error> {
    let Walked { auditor, outcome, checkpoints, .. } = pit;
    let (name, mut findings) = (auditor.name(), std::mem::take(&mut outcome.findings));
    findings.extend(outcome.signers.findings(is_key_right).into_iter().map(|it| it.of_pit(name)));
    match checkpoints {
        Err(Failure::Findings(faults)) if findings.is_empty() => findings.append(faults),
        Err(Failure::Error(error)) if findings.is_empty() => return Err(error.clone()),
        _ => {}
    }
    let checkpoints: Vec<_> = checkpoints.iter().flatten().collect();
    let mut report = auditor.report(findings, request.trust.as_ref(), &checkpoints);
    if let Some((entries, events)) = outcome.right {
        (report.entries, report.events) = (entries, events);
        report.notices.retain(|notice| notice.seq <= Some(entries));
    }
    report.notices.extend(outcome.first_undecided.map(|volume| Notice {
        notice: format!(
            "After what was found, pit {name} was not decided again from volume {volume} on."
        ),
        pit: Some(name.to_owned()),
        seq: None,
    }));
    Ok(report)
}

fn unfinished(pit: &Pit, named: &BTreeSet<PathBuf>, deadline: Instant) -> Option<Finding> {
    let path = pit.listing.series.path(pit.listing.finished + 1, MANIFEST);
    if !pit.listing.has_unfinished || named.contains(&path) {
        return None;
    }
    while !path.exists() && Instant::now() < deadline {
        std::thread::sleep(PAUSE);
    }
    let problem = format!(
        "{} is missing, so its volume was not audited. An archiver has not finished it, or it was \
         deleted.",
        path.display()
    );
    (!path.exists()).then(|| Finding::incomplete(problem).of_pit(&pit.name))
}
