//! What is wrong with an entry that the auditor did not find right.

use super::PitAuditor;
use crate::engine::Undecidable;
use crate::entries::{self, Entry, Salter, Shape};
use crate::findings::{Error, Failure, Finding};
use crate::json::{Dialect, Json};
use crate::proofs::Hash;
use crate::records::Malformed;

/// Why an entry cannot be written again.
#[derive(Debug)]
pub enum Unwritable {
    NotHashed,
    Finding(Finding),
    Error(Error),
}

impl Unwritable {
    pub fn because(problem: impl Into<String>) -> Self {
        Self::Finding(Finding::mismatch(problem))
    }
}

impl From<Malformed> for Unwritable {
    fn from(reason: Malformed) -> Self {
        Self::because(format!("It was taken for an event, but its text is malformed: {reason}."))
    }
}

impl From<Undecidable> for Unwritable {
    fn from(cause: Undecidable) -> Self {
        Self::Finding(cause.into())
    }
}

impl From<Error> for Unwritable {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// That of the secret which these bytes themselves have, as a pit's first entry does.
pub fn own_salter(bytes: &[u8]) -> Option<Salter> {
    let text = String::from_utf8_lossy(bytes);
    entries::secret_in(&Json::parse(&text, Dialect::PLAIN).ok()?).map(Salter::new)
}

pub fn check_hash(salter: Option<&Salter>, seq: u64, bytes: &[u8]) -> Result<Hash, Finding> {
    let no_secret = || Finding::tampered("The pit's secret is missing, so no hash of it holds.");
    entries::check_leaf(&salter.ok_or_else(no_secret)?.salt(seq), bytes)
}

impl PitAuditor {
    /// The leaf of a later entry, which is checked for all but what deciding would show.
    pub fn check_undecided(&self, seq: u64, bytes: &[u8]) -> Result<Hash, Failure> {
        let mut json = String::new();
        let is_in_place = |it: &Entry| (it.pit(), it.seq) == (self.name(), seq);
        match (self.leaf_of(seq, bytes), entries::read(bytes, &mut json)) {
            (Ok(leaf), Shape::WellShaped(entry)) if is_in_place(&entry) => Ok(leaf),
            (leaf, _) => {
                Err(diagnose(self.name(), seq, bytes, leaf.err(), Err(Unwritable::NotHashed)))
            }
        }
    }
}

/// The findings for entry `seq`, given what came of hashing it and of writing its body again.
#[cold]
pub fn diagnose(
    pit: &str,
    seq: u64,
    bytes: &[u8],
    wrong_hash: Option<Finding>,
    body: Result<&[u8], Unwritable>,
) -> Failure {
    let mut json = String::new();
    let finding = match (entries::read(bytes, &mut json), wrong_hash, body) {
        (_, _, Err(Unwritable::Error(error))) => return error.into(),
        (Shape::NoEntry, ..) => Finding::tampered("It is not an entry."),
        (Shape::Newer(finding), ..) => return finding.into(),
        (Shape::WellShaped(entry), ..) if (entry.pit(), entry.seq) != (pit, seq) => {
            Finding::tampered(format!(
                "Entry {} of pit {} is in its place.",
                entry.seq,
                entry.pit()
            ))
        }
        (_, Some(finding), _) => finding,
        (Shape::Misshapen(claim), ..) => claim.finding,
        (Shape::WellShaped(entry), _, Ok(body)) => {
            return Failure::Findings(entries::compare(&entry, body));
        }
        (_, _, Err(Unwritable::Finding(finding))) => finding,
        (_, _, Err(Unwritable::NotHashed)) => Finding::tampered("It is not what was hashed."),
    };
    finding.at(pit, seq).into()
}
