//! Reads the records of some of an export's pits, and audits them as it goes.

use foldhash::HashMap;

use super::{Fault, respelling};
use crate::audit::{PitAuditor, Request, Workspace, check_hash, own_salter};
use crate::entries::{self, Salter, Shape, skim};
use crate::findings::{Failure, Finding};
use crate::json::Json;

pub struct PitReading {
    pub auditor: PitAuditor,
    /// Once it has some, its entries are only read.
    pub findings: Vec<Finding>,
    /// How many entries have been read.
    size: u64,
    salter: Option<Salter>,
}

impl PitReading {
    pub fn new(name: &str, request: &Request) -> Box<Self> {
        Box::new(Self {
            auditor: request.auditor_for(name),
            findings: Vec::new(),
            size: 0,
            salter: None,
        })
    }
}

pub struct Reader<'a> {
    request: &'a Request,
    pits: HashMap<Box<[u8]>, Box<PitReading>>,
    /// Of the pits that `--pit` leaves out.
    dropped: HashMap<String, Salter>,
    workspace: Workspace,
    pub has_respelt: bool,
}

impl<'a> Reader<'a> {
    pub fn new(request: &'a Request, workspace: Workspace) -> Self {
        let (pits, dropped) = Default::default();
        Self { request, pits, dropped, workspace, has_respelt: false }
    }

    pub fn into_pits(self) -> impl Iterator<Item = (String, Box<PitReading>)> {
        self.pits.into_values().map(|pit| (pit.auditor.name().to_owned(), pit))
    }

    pub fn has_met(&self, pit: &[u8]) -> bool {
        self.pits.contains_key(pit)
    }

    pub fn is_crowded(&self) -> bool {
        self.workspace.is_crowded()
    }

    /// An entry that the auditor finds right would pass every step of reading, so it goes there
    /// first. The steps are taken only for the rest.
    pub fn take(&mut self, record: &[u8]) -> Result<(), Fault> {
        let pit = skim::pit(record).and_then(|name| self.pits.get_mut(name));
        let mut tried = None;
        if let Some(pit) = pit.filter(|pit| pit.findings.is_empty() && !self.has_respelt) {
            match pit.auditor.take(record, &mut self.workspace, &mut ()) {
                Ok(()) => {
                    pit.size += 1;
                    return Ok(());
                }
                Err(failure) => tried = Some(failure),
            }
        }
        let Some(name) = self.read(record)? else { return Ok(()) };
        let pit = self.pits.get_mut(name.as_bytes());
        if let Some(pit) = pit.filter(|pit| pit.findings.is_empty() && !self.has_respelt) {
            let tried = tried.filter(|_| skim::pit(record) == Some(name.as_bytes()));
            match tried.or_else(|| pit.auditor.take(record, &mut self.workspace, &mut ()).err()) {
                Some(Failure::Findings(findings)) => pit.findings = findings,
                Some(Failure::Error(error)) => return Err(error.into()),
                None => {}
            }
        }
        Ok(())
    }

    /// Checks a record's shape, place and hash, and gives its pit unless that is dropped.
    fn read(&mut self, record: &[u8]) -> Result<Option<String>, Fault> {
        let restored = respelling::undo(record, |json, bytes| self.is_rightly_hashed(json, bytes))?;
        self.has_respelt |= restored.is_some();
        let (record, mut json) = (restored.as_deref().unwrap_or(record), String::new());
        let entry = match entries::read(record, &mut json) {
            Shape::WellShaped(entry) => entry,
            Shape::NoEntry => return Err(Fault::of_no_entry(record)),
            Shape::Newer(finding) => return Err(finding.into()),
            Shape::Misshapen(claim) => {
                let own = claim.secret.map(Salter::new);
                let salter = self.salter_of(&claim.pit).or(own.as_ref());
                let Ok(seq @ 1..) = claim.seq.parse::<i64>() else {
                    return Err(Finding::impossible_seq(claim.pit, claim.seq).into());
                };
                let seq = seq.cast_unsigned();
                let finding = check_hash(salter, seq, record).err().unwrap_or(claim.finding);
                return Err(finding.at(&claim.pit, seq).into());
            }
        };
        let (name, seq) = (entry.pit(), entry.seq);
        if !self.request.wants(name) {
            if let Some(secret) = entries::secret_in(&entry.fields) {
                self.dropped.entry(name.to_owned()).or_insert_with(|| Salter::new(secret));
            }
            return Ok(None);
        }
        let pit = self.pits.entry(name.as_bytes().into());
        let pit = pit.or_insert_with(|| PitReading::new(name, self.request));
        pit.size += 1;
        if pit.size == 1 && seq != 1 {
            let problem = format!("Pit {name} starts at entry {seq}. Export the whole ledger.");
            return Err(Finding::incomplete(problem).into());
        }
        if seq != pit.size {
            let problem = format!("It is missing, repeated or moved: entry {seq} is in its place.");
            return Err(Finding::tampered(problem).at(name, pit.size).into());
        }
        if seq == 1 {
            pit.salter = own_salter(record);
        }
        check_hash(pit.salter.as_ref(), seq, record).map_err(|finding| finding.at(name, seq))?;
        Ok(Some(name.to_owned()))
    }

    fn salter_of(&self, pit: &str) -> Option<&Salter> {
        self.pits.get(pit.as_bytes())?.salter.as_ref()
    }

    fn is_rightly_hashed(&self, json: &Json, bytes: &[u8]) -> bool {
        let pit = json.get("pit").and_then(Json::string).unwrap_or_default();
        let own = entries::secret_in(json).map(Salter::new);
        let salter = self.salter_of(pit).or(self.dropped.get(pit)).or(own.as_ref());
        json.get("seq")
            .and_then(Json::integer)
            .is_some_and(|seq| check_hash(salter, seq, bytes).is_ok())
    }
}
