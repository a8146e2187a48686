//! Whose cosignatures are enough, in the format of C2SP's tlog-policy.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Checkpoint, VerifierKey, WitnessKey};
use crate::findings::Finding;
use crate::records::Time;

/// The last second of the year 9999.
const LATEST: u64 = 253_402_300_799;

#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub logs: Vec<VerifierKey>,
    /// A group's members come before it, so one pass says who has seen a checkpoint.
    parties: Vec<Party>,
    /// The position of the party that must have seen it, if any must.
    quorum: Option<usize>,
}

#[derive(Debug, Clone)]
enum Party {
    Witness { name: String, key: WitnessKey },
    Group { needed: usize, members: Vec<usize> },
}

/// A witness's word that it saw a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Sighting {
    /// The policy's name for the witness.
    pub name: String,
    /// The name of its key.
    pub key: String,
    pub at: String,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser::default();
        for (line, number) in text.split('\n').zip(1_usize..) {
            parser.line(line).map_err(|problem| format!("line {number}: {problem}"))?;
        }
        if parser.has_quorum { Ok(parser.policy) } else { Err("it has no quorum line".to_owned()) }
    }

    /// Who saw a checkpoint, provided that they make the quorum.
    pub fn witnesses_of(&self, checkpoint: &Checkpoint) -> Result<Vec<Sighting>, Finding> {
        let (mut sightings, mut have_seen) = (Vec::new(), Vec::with_capacity(self.parties.len()));
        for party in &self.parties {
            let has_seen = match party {
                Party::Witness { name, key } => {
                    let sighting = sighting(name, key, checkpoint)?;
                    sighting.map(|sighting| sightings.push(sighting)).is_some()
                }
                Party::Group { needed, members } => {
                    members.iter().filter(|&&member| have_seen[member]).count() >= *needed
                }
            };
            have_seen.push(has_seen);
        }
        if self.quorum.is_none_or(|quorum| have_seen[quorum]) {
            return Ok(sightings);
        }
        let names: Vec<&str> = sightings.iter().map(|sighting| sighting.name.as_str()).collect();
        let who = if names.is_empty() {
            "none of them".to_owned()
        } else {
            format!("only {}", names.join(", "))
        };
        Err(Finding::incomplete(format!(
            "{checkpoint} lacks the policy's quorum of witnesses: {who} cosigned it."
        )))
    }
}

fn sighting(
    name: &str,
    key: &WitnessKey,
    checkpoint: &Checkpoint,
) -> Result<Option<Sighting>, Finding> {
    let lines = checkpoint.signatures_by(&key.name, key.id).filter(|_| key.can_cosign());
    let times: Option<Vec<u64>> = lines.map(|line| key.cosigned(&checkpoint.text, line)).collect();
    let unsound =
        || Finding::tampered(format!("{checkpoint} is not what the witness {name} cosigned."));
    let earliest = times.ok_or_else(unsound)?.into_iter().filter(|&time| time <= LATEST).min();
    Ok(earliest.map(|seconds| Sighting {
        name: name.to_owned(),
        key: key.name.clone(),
        at: Time(seconds.cast_signed() * 1_000_000).to_string(),
    }))
}

#[derive(Default)]
struct Parser<'a> {
    policy: Policy,
    positions: BTreeMap<&'a str, usize>,
    members: BTreeSet<usize>,
    logs: BTreeSet<&'a str>,
    witnesses: BTreeSet<Vec<u8>>,
    has_quorum: bool,
}

type Parsed<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Parsed {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Parsed {
        let is_text = line.chars().all(|it| it == '\t' || !it.is_ascii_control());
        require(is_text, "it has a control character")?;
        let words: Vec<&str> = line.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [] => Ok(()),
            [first, ..] if first.starts_with('#') => Ok(()),
            ["log", key] | ["log", key, _] => {
                self.policy.logs.push(VerifierKey::parse(key)?);
                require(self.logs.insert(key), "this log is there twice")
            }
            ["witness", name, key] | ["witness", name, key, _] => {
                let key = WitnessKey::parse(key)?;
                require(self.witnesses.insert(key.public.clone()), "another witness has this key")?;
                self.define(name, Party::Witness { name: name.to_owned(), key })
            }
            ["group", name, needed, ref members @ ..] => {
                let group = self.group(needed, members)?;
                self.define(name, group)
            }
            ["quorum", name] => {
                self.policy.quorum = (name != "none").then(|| self.position(name)).transpose()?;
                require(!std::mem::replace(&mut self.has_quorum, true), "it is a second quorum")
            }
            _ => Err("it is not a whole log, witness, group or quorum line"),
        }
    }

    fn group(&mut self, needed: &str, names: &[&str]) -> Parsed<Party> {
        let members: Vec<usize> =
            names.iter().map(|name| self.position(name)).collect::<Parsed<_>>()?;
        let are_new = members.iter().all(|&member| self.members.insert(member));
        require(are_new, "a name is a member twice")?;
        let needed = match needed {
            "any" => Some(1),
            "all" => Some(members.len()),
            _ => needed.parse().ok().filter(|_| needed.bytes().all(|byte| byte.is_ascii_digit())),
        };
        let needed = needed.filter(|needed| (1..=members.len()).contains(needed));
        Ok(Party::Group {
            needed: needed.ok_or("a group needs from one to all of its members")?,
            members,
        })
    }

    fn position(&self, name: &str) -> Parsed<usize> {
        self.positions.get(name).copied().ok_or("it uses a name that no earlier line defines")
    }

    fn define(&mut self, name: &'a str, party: Party) -> Parsed {
        let is_new = self.positions.insert(name, self.policy.parties.len()).is_none();
        self.policy.parties.push(party);
        require(is_new && name != "none", "this name is taken")
    }
}
