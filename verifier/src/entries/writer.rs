use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::write::{self, Head, Received};
use super::{Chain, Links};
use crate::engine::{self, Decision, Effect, Pit, Round, Undecidable, Unseen};

/// All that later entries of a round depend on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RoundState {
    pub round: Round,
    pub chain: Chain,
}

/// A result whose entry is still to be written.
#[derive(Debug)]
pub struct PendingResult {
    pub engine: u8,
    pub links: Links,
    pub cause: u64,
    pub effect: Effect,
}

/// Decides a pit's events and writes their entries' bodies. The caller numbers the entries, and
/// keeps the rounds, since there is no end to those.
#[derive(Debug, Default)]
pub struct LedgerWriter {
    pub pit: Pit,
    /// That of the entries that have no round.
    pub chain: Chain,
    /// These must be written before anything else.
    pub pending: VecDeque<PendingResult>,
}

impl LedgerWriter {
    /// Writes an event as entry `seq`. `state` is that of its round, if it has one. The decision's
    /// results are moved to [`Self::pending`].
    pub fn event(
        &mut self,
        out: &mut Vec<u8>,
        seq: u64,
        received: &Received,
        state: Option<&mut RoundState>,
    ) -> Result<Decision, Undecidable> {
        let event = received.event;
        let mut no_round = None;
        let (round, chain) = match state {
            Some(RoundState { round, chain }) => (round, chain),
            None => (no_round.insert(Round::default()), &mut self.chain),
        };
        let mut decision = engine::decide(&mut self.pit, round, event, seq, &Unseen::default())?;
        let (engine, caused) = (decision.engine, decision.results.len() as u64);
        let links = chain.join(seq, event.player());
        write::event(out, Head { pit: event.pit, seq, engine }, links, received, &decision, caused);
        for (effect, result_seq) in decision.results.drain(..).zip(seq + 1..) {
            let links = chain.join(result_seq, effect.player());
            self.pending.push_back(PendingResult { engine, links, cause: seq, effect });
        }
        Ok(decision)
    }

    /// Writes the next pending result as entry `seq` of this pit, if there is one.
    pub fn result(&mut self, out: &mut Vec<u8>, pit: &str, seq: u64) -> Option<PendingResult> {
        let result = self.pending.pop_front()?;
        let head = Head { pit, seq, engine: result.engine };
        write::result(out, head, result.links, result.cause, &result.effect);
        if self.pending.is_empty() {
            self.pending.shrink_to(16);
        }
        Some(result)
    }
}
