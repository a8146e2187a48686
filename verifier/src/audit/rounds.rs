//! Every round of every pit, since any of them may be amended at any time.
//!
//! Only rounds that had an event lately are in memory, whether they have ended or not. The rest
//! are spilt to disk, and cost some 40 bytes each.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::spill::{Spill, failure};
use crate::engine::PublishedRules;
use crate::entries::RoundState;
use crate::findings::Error;
use crate::fingerprint::{Fingerprint, FingerprintMap};

/// A small round is spilt once this many events have passed it by.
const PATIENCE: u64 = 1024;
/// A round with more events than this is costly to bring back.
const LARGE: u64 = 64;

#[derive(Debug, Default)]
pub struct Rounds {
    /// Counts events.
    clock: u64,
    next_sweep: u64,
    live: HashMap<Fingerprint, Box<Live>>,
    spill: Spill,
    spilt: FingerprintMap<u64>,
    spilt_rules: FingerprintMap<u64>,
    /// The rules that were last brought back, and where they lie.
    last_rules: Option<(u64, Arc<PublishedRules>)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Live {
    state: RoundState,
    pit: Fingerprint,
    events: u64,
    last_event: u64,
    /// How often it was brought back while large.
    returns: u32,
}

impl Live {
    /// It grows with the round, and doubles at each return. So however late bets are timed, a
    /// large round is brought back only a few times.
    fn patience(&self) -> u64 {
        (PATIENCE + self.events / 8) << self.returns.min(20)
    }
}

impl Rounds {
    /// A round's state, for its next event.
    pub fn get(&mut self, pit: &str, round: &str) -> Result<&mut RoundState, Error> {
        self.clock += 1;
        if self.clock >= self.next_sweep {
            self.sweep()?;
        }
        let key = Fingerprint::of_ids([pit, round]);
        if !self.live.contains_key(&key)
            && let Some(&place) = self.spilt.get(&key)
        {
            let live = self.bring_back(place)?;
            self.live.insert(key, Box::new(live));
        }
        let live = self.live.entry(key).or_insert_with(|| {
            let (state, pit) = (RoundState::default(), Fingerprint::of_ids([pit]));
            Box::new(Live { state, pit, events: 0, last_event: 0, returns: 0 })
        });
        live.events += 1;
        live.last_event = self.clock;
        Ok(&mut live.state)
    }

    fn sweep(&mut self) -> Result<(), Error> {
        let is_idle = |_: &_, live: &mut Box<Live>| self.clock - live.last_event > live.patience();
        for (key, live) in self.live.extract_if(is_idle).collect::<Vec<_>>() {
            let rules = live.state.round.rules.as_deref();
            let rules = rules.map(|rules| self.spill_rules(live.pit, rules)).transpose()?;
            let place = put(&mut self.spill, &(rules, &live))?;
            self.spilt.insert(key, place);
        }
        self.next_sweep = self.clock + PATIENCE.max(self.live.len() as u64 / 4);
        Ok(())
    }

    fn spill_rules(&mut self, pit: Fingerprint, rules: &PublishedRules) -> Result<u64, Error> {
        let key = postcard::to_allocvec(&(pit, rules.seq)).map_err(failure)?;
        let key = Fingerprint::of_bytes(&key);
        if let Some(&place) = self.spilt_rules.get(&key) {
            return Ok(place);
        }
        let place = put(&mut self.spill, rules)?;
        self.spilt_rules.insert(key, place);
        Ok(place)
    }

    fn bring_back(&mut self, place: u64) -> Result<Live, Error> {
        let (rules, mut live): (Option<u64>, Live) = get(&mut self.spill, place)?;
        if let Some(place) = rules {
            let rules = match self.last_rules.take().filter(|(last, _)| *last == place) {
                Some((_, rules)) => rules,
                None => Arc::new(get(&mut self.spill, place)?),
            };
            self.last_rules = Some((place, rules.clone()));
            live.state.round.rules = Some(rules);
        }
        live.returns += u32::from(live.events > LARGE);
        Ok(live)
    }
}

fn put(spill: &mut Spill, value: &impl Serialize) -> Result<u64, Error> {
    spill.put(|out| postcard::to_io(value, out).map(|_| ()).map_err(io::Error::other))
}

fn get<T: for<'de> Deserialize<'de>>(spill: &mut Spill, place: u64) -> Result<T, Error> {
    postcard::from_bytes(&spill.get(place)?).map_err(failure)
}
