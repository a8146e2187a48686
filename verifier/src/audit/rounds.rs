//! Every round of every pit, since any of them may be amended at any time.
//!
//! A round that has been idle for a while is spilt to disk, where it costs some 40 bytes of memory.
//! An open one is spilt only if room is short, since it will probably be needed again. Rounds that
//! are in play always stay, so memory follows how many of a pit's players are playing at once.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::RoundNote;
use super::spill::{Spill, failure};
use crate::engine::{PublishedRules, Status};
use crate::entries::RoundState;
use crate::findings::Error;
use crate::fingerprint::{Fingerprint, FingerprintMap};

/// A small round is idle once this many events have passed it by.
const PATIENCE: u64 = 1024;
/// A round with more events than this is costly to bring back.
const LARGE: u64 = 64;

#[derive(Debug, Default)]
pub struct Rounds {
    /// How many bytes the rounds in memory may take before idle ones that are open must go.
    room: usize,
    /// Counts events, and again those of each round that is brought back.
    clock: u64,
    next_sweep: u64,
    /// Whether the last sweep found more open rounds than there is room for.
    pub is_crowded: bool,
    live: HashMap<Fingerprint, Box<Live>>,
    spill: Spill,
    spilt: FingerprintMap<u64>,
    spilt_rules: FingerprintMap<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Live {
    state: RoundState,
    note: RoundNote,
    pit: Fingerprint,
    events: u64,
    last_event: u64,
    /// How often it was brought back while large.
    returns: u32,
}

/// Stands for a spilt round's rules.
#[derive(Serialize, Deserialize)]
struct SpiltRules {
    seq: u64,
    place: u64,
}

impl Live {
    /// It grows with the round, and doubles at each return. So however late bets are timed, a
    /// large round is brought back only a few times.
    fn patience(&self) -> u64 {
        (PATIENCE + self.events / 8) << self.returns.min(20)
    }

    /// A rough count of its bytes.
    fn size(&self) -> usize {
        1000 + 150 * self.events as usize + 600 * self.state.round.players.len()
    }
}

impl Rounds {
    pub fn new(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    /// A round's state, for its next event. `rules` are the pit's, which it most likely shares.
    pub fn get(
        &mut self,
        pit: &str,
        round: &str,
        rules: Option<&Arc<PublishedRules>>,
    ) -> Result<(&mut RoundState, &mut RoundNote), Error> {
        self.clock += 1;
        if self.clock >= self.next_sweep {
            self.sweep()?;
        }
        let live = self.live(pit, round, rules)?;
        live.events += 1;
        Ok((&mut live.state, &mut live.note))
    }

    /// A round's note, for one of its results.
    pub fn note(
        &mut self,
        pit: &str,
        round: &str,
        rules: Option<&Arc<PublishedRules>>,
    ) -> Result<&mut RoundNote, Error> {
        Ok(&mut self.live(pit, round, rules)?.note)
    }

    fn live(
        &mut self,
        pit: &str,
        round: &str,
        rules: Option<&Arc<PublishedRules>>,
    ) -> Result<&mut Live, Error> {
        let key = Fingerprint::of_ids([pit, round]);
        if !self.live.contains_key(&key)
            && let Some(&place) = self.spilt.get(&key)
        {
            let live = self.bring_back(place, rules)?;
            self.live.insert(key, Box::new(live));
        }
        let live = self.live.entry(key).or_insert_with(|| {
            let ((state, note), pit) = (Default::default(), Fingerprint::of_ids([pit]));
            Box::new(Live { state, note, pit, events: 0, last_event: 0, returns: 0 })
        });
        live.last_event = self.clock;
        Ok(live)
    }

    fn sweep(&mut self) -> Result<(), Error> {
        let mut taken: usize = self.live.values().map(|live| live.size()).sum();
        let open = self.live.values().filter(|live| live.state.round.status == Status::Open);
        self.is_crowded = open.map(|live| live.size()).sum::<usize>() > self.room;
        let must_go = |_: &_, live: &mut Box<Live>| {
            let is_idle = self.clock - live.last_event > live.patience();
            let goes = is_idle && (live.state.round.status != Status::Open || taken > self.room);
            taken -= if goes { live.size() } else { 0 };
            goes
        };
        for (key, live) in self.live.extract_if(must_go).collect::<Vec<_>>() {
            let rules = live.state.round.rules.as_deref();
            let rules = rules.map(|rules| self.spill_rules(live.pit, rules)).transpose()?;
            let place = put(&mut self.spill, &(rules, &live))?;
            self.spilt.insert(key, place);
        }
        self.next_sweep = self.clock + PATIENCE.max(self.live.len() as u64 / 4);
        Ok(())
    }

    fn spill_rules(
        &mut self,
        pit: Fingerprint,
        rules: &PublishedRules,
    ) -> Result<SpiltRules, Error> {
        let seq = rules.seq;
        let key = Fingerprint::of_bytes(&postcard::to_allocvec(&(pit, seq)).map_err(failure)?);
        let place = match self.spilt_rules.get(&key) {
            Some(&place) => place,
            None => put(&mut self.spill, rules)?,
        };
        self.spilt_rules.insert(key, place);
        Ok(SpiltRules { seq, place })
    }

    fn bring_back(
        &mut self,
        place: u64,
        current: Option<&Arc<PublishedRules>>,
    ) -> Result<Live, Error> {
        let (rules, mut live): (Option<SpiltRules>, Live) = get(&mut self.spill, place)?;
        if let Some(SpiltRules { seq, place }) = rules {
            live.state.round.rules = Some(match current.filter(|current| current.seq == seq) {
                Some(current) => current.clone(),
                None => Arc::new(get(&mut self.spill, place)?),
            });
        }
        live.returns += u32::from(live.events > LARGE);
        self.clock += live.events;
        Ok(live)
    }
}

fn put(spill: &mut Spill, value: &impl Serialize) -> Result<u64, Error> {
    spill.put(|out| postcard::to_io(value, out).map(|_| ()).map_err(io::Error::other))
}

fn get<T: for<'de> Deserialize<'de>>(spill: &mut Spill, place: u64) -> Result<T, Error> {
    postcard::from_bytes(&spill.get(place)?).map_err(failure)
}
