//! Steps 3 to 6: that the file is a chain of signed entries, with nothing left out before its end.

use std::collections::BTreeSet;

use super::file::{Evidence, Item, Object};
use super::one_player::OnePlayer;
use super::proven::Proven;
use super::{Fault, Stop};
use crate::entries::{Entry, Kind};
use crate::findings::Finding;
use crate::proofs::Checkpoint;
use crate::records::{Event, Record};
use crate::words::Word;

#[derive(Debug)]
pub struct Chain {
    pub pit: String,
    pub round: String,
    pub player: Option<OnePlayer>,
    pub last: u64,
    /// Each of these is in order of `seq`.
    pub rules: Vec<Proven>,
    pub controls: Vec<Proven>,
    pub entries: Vec<Proven>,
}

impl Chain {
    pub fn of(evidence: Evidence, checkpoint: &Checkpoint) -> Result<Self, Stop> {
        let Evidence { pit, round, last, .. } = evidence;
        let prove = |items: Vec<Object<Item>>, round| -> Result<Vec<Proven>, Stop> {
            items.into_iter().map(|item| Proven::of(item.0, checkpoint, round)).collect()
        };
        let rules = prove(evidence.rules, None)?;
        let controls = prove(evidence.controls.unwrap_or_default(), None)?;
        let entries = prove(evidence.entries, Some(&round))?;
        let mut chain = Self { pit, round, player: None, last, rules, controls, entries };
        chain.check_lists()?;
        let player = evidence.player.map(|name| OnePlayer::of(name.0, &chain.entries));
        chain.player = player.transpose()?;
        chain.check_links().map(|()| chain)
    }

    fn check_lists(&self) -> Result<(), Stop> {
        if !self.entries.is_sorted_by(|one, next| one.seq < next.seq) {
            return Err(Fault::Order.stop(Finding::tampered("The entries are out of order.")));
        }
        if self.entries.last().map(|entry| entry.seq) != Some(self.last) {
            return Err(missing(format!("The entries should end with entry {}.", self.last)));
        }
        let check = |what: &str, list: &[Proven], named: fn(&Proven) -> Option<u64>| {
            let named: BTreeSet<u64> = self.entries.iter().filter_map(named).collect();
            let problem =
                || format!("The file does not hold just the {what} that its events name.");
            let is_exact = list.iter().map(|entry| entry.seq).eq(named);
            if is_exact { Ok(()) } else { Err(missing(problem())) }
        };
        check("rules", &self.rules, |entry| entry.rules)?;
        check("controls", &self.controls, |entry| entry.controls)
    }

    fn check_links(&self) -> Result<(), Stop> {
        for entry in &self.entries {
            let links = match self.player {
                Some(_) => [entry.prev_table, entry.prev_player],
                None => [entry.prev, None],
            };
            if let Some(seq) =
                links.into_iter().flatten().find(|&it| find(&self.entries, it).is_none())
            {
                let problem = format!("Entry {} follows entry {seq}, which is missing.", entry.seq);
                return Err(missing(problem));
            }
        }
        match self.entries.first() {
            Some(first) if first.kind != Kind::Event => {
                let finding = Finding::tampered("The file starts with a result that has no event.");
                Err(Fault::Order.stop(finding.at(&self.pit, first.seq)))
            }
            _ => Ok(()),
        }
    }

    /// The last entry as of which anything is proved about the players.
    pub fn as_of(&self) -> u64 {
        self.player.as_ref().map_or(self.last, |player| player.last)
    }

    pub fn ends_early(&self) -> bool {
        !self.entries.iter().any(|entry| entry.kind == Kind::Revision && entry.seq <= self.as_of())
    }

    /// Each event, with its results.
    pub fn events(&self) -> impl Iterator<Item = (&Proven, &[Proven])> {
        self.entries.chunk_by(|_, next| next.kind != Kind::Event).filter_map(<[_]>::split_first)
    }
}

fn missing(problem: String) -> Stop {
    Fault::Missing.stop(Finding::incomplete(problem))
}

pub fn find(list: &[Proven], seq: u64) -> Option<&Proven> {
    list.get(list.binary_search_by_key(&seq, |entry| entry.seq).ok()?)
}

/// Lends the event in an entry's `text`, which must be one of the entry's `type` under its engine.
pub fn with_event<T>(
    entry: &Entry,
    then: impl FnOnce(&Event) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let wrong = |problem| Fault::Rules.stop(Finding::mismatch(problem).at(entry.pit(), entry.seq));
    let malformed = |reason| wrong(format!("Its text is no event: {reason}."));
    let record = Record::parse(entry.string("text").unwrap_or_default().as_bytes());
    let record = record.map_err(malformed)?;
    let event = record.event().map_err(malformed)?;
    if entry.engine == 1 && event.signed.is_some() {
        return Err(wrong("Its event is signed, which is malformed under engine 1.".to_owned()));
    }
    if entry.string("type") != Some(event.kind.word()) {
        return Err(wrong("Its text is an event of another type.".to_owned()));
    }
    then(&event)
}
