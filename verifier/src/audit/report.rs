//! What an audit found. It serialises as `audit --json`.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::findings::{Finding, Notice, Verdict};
use crate::proofs::{Belief, Hash};

#[derive(Debug, Default)]
pub struct PitReport {
    pub pit: String,
    /// How many were found right.
    pub entries: u64,
    pub events: u64,
    pub root: Option<Hash>,
    /// The size of the last checkpoint that passed, and who vouches for it.
    pub covered: Option<(u64, Belief)>,
    pub rooted_in: Option<String>,
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
    /// The worst verdict of the whole report's findings that are this pit's.
    pub later: Option<Verdict>,
    /// What came of `--root`, which is listed after everything else.
    pub root_finding: Option<Finding>,
    pub root_notice: Option<Notice>,
}

impl PitReport {
    pub fn verdict(&self) -> Verdict {
        let own = Verdict::of(self.findings.iter().chain(&self.root_finding));
        self.later.map_or(own, |later| later.max(own))
    }

    fn scope(&self) -> Vec<String> {
        let (pit, mut sentences) = (&self.pit, Vec::new());
        if let Some((size, Belief { signed_by, witnessed_by })) = &self.covered {
            sentences.push(format!(
                "Entries 1 to {size} of pit {pit} are those that {signed_by} signed."
            ));
            for it in witnessed_by {
                sentences
                    .push(format!("The witness {} ({}) saw them at {}.", it.name, it.key, it.at));
            }
        }
        let covered = self.covered.as_ref().map_or(0, |(size, _)| *size);
        if covered < self.entries {
            let (first, last) = (covered + 1, self.entries);
            sentences.push(format!(
                "No checkpoint covers entries {first} to {last} of pit {pit}, so whoever holds them \
                 could have rewritten them."
            ));
        }
        if let Some(root) = &self.rooted_in {
            sentences.push(format!("The root {root} signed the first controls of pit {pit}."));
        }
        sentences
    }
}

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of their names, and then any that only a finding names.
    pub pits: Vec<PitReport>,
    /// How many volumes they have, if the source is a location.
    pub volumes: u64,
    /// Those that come after every pit's own.
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
}

impl Report {
    /// Adds a finding after those of all pits. It counts in the verdict of any pit that it names.
    pub fn add(&mut self, finding: Finding) {
        if let Some(name) = &finding.pit {
            let later = Some(finding.verdict);
            match self.pits.iter_mut().find(|it| it.pit == *name) {
                Some(pit) => pit.later = pit.later.max(later),
                None => {
                    self.pits.push(PitReport { pit: name.clone(), later, ..Default::default() })
                }
            }
        }
        self.findings.push(finding);
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let own = self.pits.iter().flat_map(|pit| &pit.findings);
        own.chain(&self.findings).chain(self.pits.iter().flat_map(|pit| &pit.root_finding))
    }

    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        let own = self.pits.iter().flat_map(|pit| &pit.notices);
        own.chain(&self.notices).chain(self.pits.iter().flat_map(|pit| &pit.root_notice))
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.findings())
    }

    /// Sentences that say what was proved.
    pub fn scope(&self) -> Vec<String> {
        if self.verdict() != Verdict::Verified {
            return Vec::new();
        }
        let first = "Every event was decided again, and every entry and hash is what that gives.";
        let last = "Nothing here proves that the scanner read the real cards.";
        let pits = self.pits.iter().flat_map(PitReport::scope);
        let volumes = (self.volumes > 0).then(|| {
            format!("So are the index and the manifest of every volume: {} in all.", self.volumes)
        });
        [first.to_owned()].into_iter().chain(volumes).chain(pits).chain([last.to_owned()]).collect()
    }
}

impl Serialize for PitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (covered, belief) =
            self.covered.as_ref().map_or((0, None), |(size, it)| (*size, Some(it)));
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("pit", &self.pit)?;
        object.serialize_entry("entries", &self.entries)?;
        object.serialize_entry("events", &self.events)?;
        object.serialize_entry("root", &self.root.map(const_hex::encode))?;
        object.serialize_entry("covered", &covered)?;
        object.serialize_entry("signed_by", &belief.map(|belief| &belief.signed_by))?;
        if let Some(belief) = belief.filter(|belief| !belief.witnessed_by.is_empty()) {
            object.serialize_entry("witnessed_by", &belief.witnessed_by)?;
        }
        object.serialize_entry("rooted_in", &self.rooted_in)?;
        object.serialize_entry("not_covered", &self.entries.saturating_sub(covered))?;
        object.serialize_entry("verdict", &self.verdict())?;
        object.end()
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let total = |count: fn(&PitReport) -> u64| self.pits.iter().map(count).sum::<u64>();
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("verdict", &self.verdict())?;
        object.serialize_entry("entries", &total(|pit| pit.entries))?;
        object.serialize_entry("events", &total(|pit| pit.events))?;
        object.serialize_entry("pits", &self.pits)?;
        object.serialize_entry("findings", &self.findings().collect::<Vec<_>>())?;
        object.serialize_entry("notices", &self.notices().collect::<Vec<_>>())?;
        object.serialize_entry("scope", &self.scope())?;
        object.end()
    }
}
