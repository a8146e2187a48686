//! The audit of an export: the lines that `roundproof export entries` prints.
//!
//! One thread finds the records, and deals each pit to a *lane*, which is a thread that reads and
//! decides them. A fault in reading outranks whatever was decided, and of several the earliest in
//! the file counts. So the report is the same however many lanes there are.

mod backlog;
mod backwards;
mod lane_thread;
mod lanes;
mod reader;
mod records;
mod remarks;
mod respelling;
mod routing;
mod source;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

pub use source::Source;

use crate::audit::{Report, Request, unsent_forwards};
use crate::findings::{Error, Failure, Finding};
use lanes::Dealer;
use reader::{PitReading, Reader};
use records::Records;

/// Why an export cannot be read on.
#[derive(Debug)]
enum Fault {
    /// Something that is no entry.
    Bad,
    /// A remark that one of Kafka's tools printed among the records.
    Remark,
    Cut {
        is_of_entry: bool,
    },
    Failure(Failure),
}

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self::Failure(failure.into())
    }
}

impl Fault {
    fn of_no_entry(text: &[u8]) -> Self {
        if remarks::end_first_line(text) { Self::Remark } else { Self::Bad }
    }

    /// `records` is the number of records before the fault, all of which were entries.
    fn failure(self, source: &str, records: u64) -> Failure {
        match self {
            Self::Failure(failure) => failure,
            Self::Bad | Self::Cut { is_of_entry: false } if records == 0 => Error::BadInput(format!(
                "{source} is not an export of a ledger. Make one with `roundproof export entries`. \
                 It may be gzipped, but not packed in any other way. For one round's evidence, use \
                 `roundproof-verify evidence`."
            ))
            .into(),
            Self::Remark => Error::BadInput(format!(
                "{source} is not an export, since it holds a remark of kcat or Kafka's console \
                 consumer. Save the topic again without the tool's standard error. Unless the \
                 tool failed, `roundproof export entries --ledger FILE` also makes an export."
            ))
            .into(),
            Self::Bad => Finding::tampered(format!(
                "What follows record {records} of {source} is no entry. If a Kafka tool saved this \
                 file, make an export of it with `roundproof export entries --ledger FILE`."
            ))
            .into(),
            Self::Cut { .. } => {
                Finding::incomplete(format!("{source} is cut short after {records} entries.")).into()
            }
        }
    }
}

pub fn audit(source: Source, request: &Request, cores: NonZeroUsize) -> Result<Report, Error> {
    let name = source.name.clone();
    match read(source, request, cores) {
        Ok(readers) => conclude(&name, readers, request),
        Err(Failure::Findings(findings)) => Ok(Report { findings, ..Report::default() }),
        Err(Failure::Error(error)) => Err(error),
    }
}

fn read(
    mut source: Source,
    request: &Request,
    cores: NonZeroUsize,
) -> Result<Vec<Reader<'_>>, Failure> {
    let outcome = std::thread::scope(|scope| {
        let mut dealer = Dealer::new(scope, request, cores, source.plain_file.as_ref());
        let found = backwards::deal_in_order(Records::new(&mut source.text), &mut dealer);
        dealer.finish(found.err())
    });
    outcome.map_err(|(records, fault)| {
        let fault = source.damage_ahead().unwrap_or(fault);
        fault.failure(&source.name, records)
    })
}

fn conclude(source: &str, readers: Vec<Reader>, request: &Request) -> Result<Report, Error> {
    let only = |finding| Ok(Report { findings: vec![finding], ..Report::default() });
    if readers.is_empty() {
        return only(Finding::incomplete(format!("{source} has no entries.")));
    }
    if readers.iter().any(|reader| reader.has_respelt) {
        return only(respelling::finding());
    }
    let mut pits: BTreeMap<String, Box<PitReading>> =
        readers.into_iter().flat_map(Reader::into_pits).collect();
    if pits.contains_key("") {
        return only(Finding::tampered(format!("{source} has entries of a pit with no name.")));
    }
    for pit in request.checkpoints.iter().map(|it| &it.pit).filter(|pit| request.wants(pit)) {
        pits.entry(pit.clone()).or_insert_with(|| PitReading::new(pit, request));
    }
    if let Some(pit) = request.pit.as_ref().filter(|_| pits.is_empty()) {
        return Err(Error::BadInput(format!(
            "{source} has no pit {pit}. Leave out --pit to see its pits."
        )));
    }

    let mut report = Report::default();
    if request.pit.is_none() {
        let arrivals = pits.iter().map(|(name, pit)| (name.as_str(), pit.auditor.arrivals()));
        report.notices = unsent_forwards(&arrivals.collect::<Vec<_>>());
    }
    for (name, pit) in pits {
        let checkpoints: Vec<_> = request.checkpoints_of(&name).collect();
        let mut pit_report = pit.auditor.report(pit.findings, request.trust.as_ref(), &checkpoints);
        pit.auditor.check_roots(&request.roots, &mut pit_report);
        report.pits.push(pit_report);
    }
    Ok(report)
}
