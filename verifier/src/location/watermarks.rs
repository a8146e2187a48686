//! Watermarks say where a new worker starts, so each must cut its pits at one real moment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::documents::{Manifest, MarkedPit, Readable, Watermark};
use super::names::{self, MANIFEST, Series, missing, tampered};
use super::signers::Signers;
use crate::audit::{PitAuditor, Request};
use crate::entries::{Arrival, Source};
use crate::findings::{Error, Finding, Verdict};

const ENDING: &str = ".json";

/// What is kept of the entries on both sides of each watermark, by `seq`.
#[derive(Debug, Default)]
pub struct Landings {
    /// The next is last.
    wanted: Vec<u64>,
    kept: BTreeMap<u64, Landing>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Landing {
    arrival: Option<Arrival>,
    is_result: bool,
}

impl Landings {
    /// For the entry that the auditor has just found right.
    pub fn note(&mut self, auditor: &PitAuditor, is_result: bool) {
        if let Some(seq) = self.wanted.pop_if(|seq| *seq == auditor.tree().size()) {
            self.kept.insert(seq, Landing { arrival: auditor.arrivals().landing, is_result });
        }
    }

    fn of(&self, seq: u64) -> Landing {
        self.kept.get(&seq).copied().unwrap_or_default()
    }
}

/// The audited pits that have no finding.
pub type SoundPits<'a> = BTreeMap<&'a str, (Option<&'a Source>, &'a Landings)>;

struct Partition {
    topic: String,
    number: u32,
    watermarks: Vec<(PathBuf, Readable<Watermark>)>,
}

pub struct Watermarks(Vec<Partition>);

impl Watermarks {
    /// Read them before listing the volumes, which then hold all that they name.
    pub fn read(location: &Path) -> Result<Self, Error> {
        let mut partitions = Vec::new();
        for topic in names::folders_in(&location.join("watermarks"))? {
            for partition in names::partitions_of(location, &topic)? {
                let series = Series::of_watermarks(location, &topic, partition);
                let (mut watermarks, mut next) = (Vec::new(), 1);
                for number in series.numbers(&[ENDING])? {
                    if next < number {
                        let path = series.path(number - 1, ENDING);
                        watermarks.push((path.clone(), Err(missing(&path))));
                    }
                    let path = series.path(number, ENDING);
                    let watermark = Watermark::read(&path, (&topic, partition, number))?;
                    watermarks.push((path, watermark));
                    next = number + 1;
                }
                partitions.push(Partition { topic: topic.clone(), number: partition, watermarks });
            }
        }
        Ok(Self(partitions))
    }

    fn readable(&self) -> impl Iterator<Item = &Watermark> {
        self.0.iter().flat_map(|it| &it.watermarks).flat_map(|(_, watermark)| watermark)
    }

    pub fn name_a_pit(&self) -> bool {
        self.readable().next().is_some()
    }

    pub fn landings_for(&self, pit: &str) -> Landings {
        let sizes = self.readable().filter_map(|it| it.pits.get(pit)).map(|it| it.size);
        let wanted: BTreeSet<u64> = sizes.flat_map(|size| [size, size + 1]).chain([2]).collect();
        Landings { wanted: wanted.into_iter().rev().collect(), kept: BTreeMap::new() }
    }

    /// `named` are the manifests that already have a finding. A finding that is a pit's names it.
    pub fn check(
        &self,
        location: &Path,
        request: &Request,
        (pits, is_key_right): (&SoundPits, bool),
        named: &mut BTreeSet<PathBuf>,
    ) -> Result<Vec<Finding>, Error> {
        let is_trusted =
            |it: &Watermark| request.trust.iter().any(|trust| trust.has_signer(&it.signer));
        let is_key_right = is_key_right || self.readable().any(is_trusted);
        let mut holders = Holders { location, named, latest: BTreeMap::new() };
        let mut findings = Vec::new();
        for partition in &self.0 {
            let (mut signers, mut before) = (Signers::default(), None);
            for (path, watermark) in &partition.watermarks {
                let watermark = match watermark {
                    Ok(watermark) => watermark,
                    Err(finding) => {
                        findings.push(finding.clone());
                        continue;
                    }
                };
                if let Some(trust) = &request.trust {
                    signers.note(trust, path.clone(), &watermark.signer, false);
                }
                let so_far = findings.len();
                for (pit, marked) in watermark.pits.iter().filter(|(pit, _)| request.wants(pit)) {
                    findings.extend(holders.check(path, pit, marked)?);
                }
                if let Some((earlier, other)) = before.replace((path, watermark))
                    && !agree(other, watermark)
                {
                    findings.push(tampered(earlier, format!("contradicts {}", path.display())));
                }
                if findings.len() == so_far {
                    findings
                        .extend(partition.wrong_cut(watermark, pits).map(|it| tampered(path, it)));
                }
            }
            findings.extend(signers.findings(is_key_right));
        }
        Ok(findings)
    }
}

/// Checks the manifests that watermarks name.
struct Holders<'a> {
    location: &'a Path,
    named: &'a mut BTreeSet<PathBuf>,
    /// By pit, since an idle pit's is named again and again.
    latest: BTreeMap<&'a str, (u64, Readable<Manifest>)>,
}

impl<'a> Holders<'a> {
    fn check(
        &mut self,
        watermark: &Path,
        pit: &'a str,
        marked: &MarkedPit,
    ) -> Result<Option<Finding>, Error> {
        let path = Series::of_volumes(self.location, pit).path(marked.volume, MANIFEST);
        let manifest = match self.latest.remove(pit).filter(|it| it.0 == marked.volume) {
            Some((_, manifest)) => manifest,
            None => Manifest::read(&path, pit, marked.volume)?,
        };
        let finding = match &self.latest.entry(pit).or_insert((marked.volume, manifest)).1 {
            Err(finding) if finding.verdict == Verdict::Incomplete => return Ok(None),
            Err(finding) => finding.clone(),
            Ok(it) if (it.hash, it.last) != (marked.manifest, marked.last) => {
                tampered(&path, format!("is not the manifest that {} names", watermark.display()))
            }
            Ok(it) if (it.first..=it.last).contains(&marked.size) => return Ok(None),
            Ok(_) => {
                let problem = format!("gives pit {pit} a size that is outside its volume");
                return Ok(Some(tampered(watermark, problem)));
            }
        };
        Ok(self.named.insert(path).then(|| finding.of_pit(pit)))
    }
}

fn agree(one: &Watermark, other: &Watermark) -> bool {
    let (earlier, later) = if one.offset <= other.offset { (one, other) } else { (other, one) };
    let keeps_all = |one: &Watermark, other: &Watermark| {
        one.pits.iter().all(|(pit, marked)| marked.size <= other.size_of(pit))
    };
    keeps_all(earlier, later)
        && if earlier.offset == later.offset {
            keeps_all(later, earlier)
        } else {
            earlier.size_of(&later.pit) < later.size_of(&later.pit)
        }
}

impl Partition {
    fn wrong_cut(&self, watermark: &Watermark, pits: &SoundPits) -> Option<String> {
        let splits = |(pit, marked): &(&String, &MarkedPit)| {
            pits.get(pit.as_str()).is_some_and(|(_, it)| it.of(marked.size + 1).is_result)
        };
        if let Some((pit, _)) = watermark.pits.iter().find(splits) {
            return Some(format!("cuts pit {pit} among an event's results"));
        }
        let (_, own) = pits.get(&*watermark.pit).filter(|(source, _)| self.is(*source))?;
        let end = own.of(watermark.size_of(&watermark.pit)).arrival?;
        let is_surely_earlier = |it: Arrival| {
            it.partition == end.partition
                && it.offset < end.offset
                && (1..=end.arrived_ms).contains(&it.arrived_ms)
        };
        let (pit, _) =
            pits.iter().filter(|(_, it)| self.is(it.0)).find(|(pit, (_, landings))| {
                let size = watermark.size_of(pit);
                landings.of(size).arrival.is_some_and(|it| it.offset > end.offset)
                    || landings.of(size.max(1) + 1).arrival.is_some_and(is_surely_earlier)
            })?;
        Some(format!("does not cut pit {pit} at the same moment as pit {}", watermark.pit))
    }

    fn is(&self, source: Option<&Source>) -> bool {
        source.is_some_and(|source| {
            source.partition == self.number
                && source.topic_ids.iter().any(|(name, id)| name == "ledger" && *id == self.topic)
        })
    }
}
