//! What verified evidence shows: the cards, the money, and who signed for what.

mod cards;
mod holds;
mod players;
mod signoffs;
mod view;

use std::collections::BTreeMap;

use serde_json::value::RawValue;

pub use cards::{BestHand, Dealt};
pub use holds::{Hold, HoldStatus};
pub use players::{Out, PlayerView, Totals};
pub use signoffs::Signoff;
pub use view::View;

use super::Stop;
use super::chain::Chain;
use super::proven::Proven;
use crate::engine::{Decision, Effect, Instruction, Pit, Round, Ruling};
use crate::fingerprint::FingerprintMap;
use crate::records::{Body, Choice, Event, Time};

#[derive(Debug)]
pub struct Outcome {
    pub view: View,
    pub instructions: Vec<Box<RawValue>>,
    pub signoffs: Vec<Signoff>,
    pub holds: Vec<Hold>,
    /// Of each currency that any rules in the file have.
    pub decimals: BTreeMap<String, u8>,
}

/// Keeps what the engine's state forgets.
#[derive(Default)]
pub(super) struct Recorder {
    opened_at: Option<Time>,
    /// Why players folded, unless they were timed out.
    outs: FingerprintMap<Out>,
    instructions: Vec<Instruction>,
    /// The same, as their entries spell them.
    spelt: Vec<Box<RawValue>>,
    signoffs: Vec<Signoff>,
}

impl Recorder {
    /// An event that was found right, with the state that it left.
    pub fn event(
        &mut self,
        chain: &Chain,
        seq: u64,
        event: &Event,
        decision: &Decision,
        (pit, round): (&Pit, &Round),
    ) {
        self.signoffs.extend(Signoff::of(seq, event, decision, pit, round));
        if decision.ruling != Ruling::Accepted || seq > chain.as_of() {
            return;
        }
        match event.body {
            Body::RoundOpened(_) => self.opened_at = Some(event.at),
            Body::DecisionMade { player, action, .. } => {
                let id = player.fingerprint();
                if round.players.get(&id).is_some_and(|player| player.folded) {
                    self.outs
                        .insert(id, if action == Choice::Fold { Out::Fold } else { Out::NoFunds });
                }
            }
            _ => {}
        }
    }

    pub fn results(&mut self, effects: Vec<Effect>, entries: &[Proven]) -> Result<(), Stop> {
        let mut json = String::new();
        for (effect, entry) in effects.into_iter().zip(entries) {
            let Effect::Instruction(instruction) = effect else { continue };
            let spelt = entry.read(&mut json)?.fields.get("instruction").map(ToString::to_string);
            self.spelt
                .push(spelt.and_then(|it| RawValue::from_string(it).ok()).unwrap_or_default());
            self.instructions.push(*instruction);
        }
        Ok(())
    }

    /// `round` is as it stood at the entry as of which the file proves it.
    pub fn finish(self, chain: &Chain, pit: &Pit, round: &Round) -> Outcome {
        let holds = holds::of(&self.instructions);
        let players = players::of(&self, &holds, pit, round);
        Outcome {
            view: View::of(chain, round, self.opened_at, players),
            instructions: self.spelt,
            signoffs: self.signoffs,
            holds,
            decimals: pit.decimals.clone(),
        }
    }
}
