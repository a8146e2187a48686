//! Step 3: an entry that the checkpoint covers.

use serde_json::value::RawValue;

use super::file::Item;
use super::{Fault, Stop};
use crate::entries::{self, Entry, Kind, Shape};
use crate::findings::{Difference, Finding};
use crate::json::Json;
use crate::proofs::{Checkpoint, Hash, merkle};

/// It keeps only a few fields, and is read again when more are needed.
#[derive(Debug)]
pub struct Proven {
    pub seq: u64,
    pub kind: Kind,
    pub text: String,
    pub prev: Option<u64>,
    pub prev_table: Option<u64>,
    pub prev_player: Option<u64>,
    /// These three are only an event's.
    pub rules: Option<u64>,
    pub controls: Option<u64>,
    pub caused: u64,
}

impl Proven {
    /// `round` is the one that it must be of, if any.
    pub fn of(item: Item, checkpoint: &Checkpoint, round: Option<&str>) -> Result<Self, Stop> {
        let (pit, seq) = (&checkpoint.pit, item.seq);
        let stop = |fault: Fault, finding: Finding| Err(fault.stop(finding.at(pit, seq)));
        if let Err(finding) = check_inclusion(&item, checkpoint) {
            return stop(Fault::Entry, finding);
        }
        let mut json = String::new();
        let entry = match entries::read(item.text.as_bytes(), &mut json) {
            Shape::WellShaped(entry) => entry,
            Shape::NoEntry => return stop(Fault::Entry, Finding::tampered("It is not an entry.")),
            Shape::Newer(finding) => return Err(Fault::Newer.stop(finding)),
            Shape::Misshapen(claim) => {
                let (pit, seq) = (Some(claim.pit), claim.seq.parse().ok());
                let impossible_seq =
                    RawValue::from_string(claim.seq).ok().filter(|_| seq.is_none());
                return Err(Fault::Form.stop(Finding {
                    pit,
                    seq,
                    impossible_seq,
                    ..claim.finding
                }));
            }
        };
        if (entry.pit(), entry.seq) != (pit, seq) {
            let problem = format!("Entry {} of pit {} is in its place.", entry.seq, entry.pit());
            return stop(Fault::Foreign, Finding::tampered(problem));
        }
        if !entries::is_as_written(&entry, item.text.as_bytes()) {
            let problem = "Its fields are not spelt or ordered as entries' are.";
            return stop(Fault::Form, Finding::mismatch(problem));
        }
        if round.is_some_and(|round| entry.string("round") != Some(round)) {
            return stop(Fault::Foreign, Finding::tampered("It is not an entry of this round."));
        }
        let of_event = |name| entry.count(name).filter(|_| entry.kind == Kind::Event);
        Ok(Self {
            seq,
            kind: entry.kind,
            prev: entry.count("prev"),
            prev_table: entry.count("prev_table"),
            prev_player: entry.count("prev_player"),
            rules: of_event("rules"),
            controls: of_event("controls"),
            caused: of_event("caused").unwrap_or(0),
            text: item.text,
        })
    }

    /// All its fields, which borrow from `json`.
    pub fn read<'a>(&self, json: &'a mut String) -> Result<Entry<'a>, Stop> {
        match entries::read(self.text.as_bytes(), json) {
            Shape::WellShaped(entry) => Ok(entry),
            _ => Err(Fault::Entry.stop(Finding::tampered("An entry can no longer be read."))),
        }
    }
}

fn check_inclusion(item: &Item, checkpoint: &Checkpoint) -> Result<(), Finding> {
    let (Some(salt), Some(proof)) = (&item.salt.0, &item.proof.0) else {
        return Err(Finding::tampered("Its salt or its proof is damaged."));
    };
    let leaf = entries::check_leaf(salt, item.text.as_bytes())?;
    let root = merkle::root_of_proof(leaf, item.seq - 1, checkpoint.size, proof);
    if root != Some(checkpoint.root) {
        let signed = Json::String(const_hex::encode(checkpoint.root).into());
        let found = root.map_or("(none: the proof does not fit)".to_owned(), const_hex::encode);
        let difference = Difference::new("root", &signed, &Json::String(found.into()));
        return Err(
            Finding::tampered("Its proof does not lead to the signed root.").with(difference)
        );
    }
    // Otherwise bytes could be moved between the salt and the text, which are hashed as one.
    if proof.iter().chain([salt]).any(|bytes| bytes.len() != size_of::<Hash>()) {
        return Err(Finding::tampered("Its salt or a hash of its proof is not 32 bytes long."));
    }
    Ok(())
}
