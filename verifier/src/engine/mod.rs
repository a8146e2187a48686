//! What comes of each event, as `docs/reference/specification/decisions.md` says.
//!
//! An event is first checked, which changes nothing, and then has its effect. Engine 2 is engine 1
//! with the steps that need controls, so a pit's controls say which of the two judges it.

pub mod authority;
mod decision;
mod effects;
pub mod hands;
mod instructions;
mod jackpot;
mod payouts;
mod refusals;
mod revision;
mod state;

pub use decision::*;
pub use jackpot::{Bounds, Figure, Jackpot};
pub use refusals::may_bet;
pub use state::*;

use crate::findings::Finding;
use crate::fingerprint::Fingerprint;
use crate::records::{Body, Event, Hand};
use crate::words::Word;

/// Why an event cannot be decided. After the last two, the pit's state is of no further use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Undecidable {
    /// It has version 2, and is not first controls that the pit accepts. So it is malformed.
    NeedsControls,
    /// A figure is past what this verifier can hold.
    Overflow,
    /// The jackpot's figures do not balance.
    Unbalanced,
}

impl From<Undecidable> for Finding {
    fn from(cause: Undecidable) -> Self {
        match cause {
            Undecidable::NeedsControls => {
                Self::mismatch("Its event is signed, which is malformed in a pit without controls.")
            }
            Undecidable::Overflow => {
                Self::incomplete("The jackpot is too large for this verifier's 128-bit integers.")
            }
            Undecidable::Unbalanced => Self::mismatch("The jackpot's figures do not balance."),
        }
    }
}

/// What the record says of players whose events are not at hand, as in one player's evidence.
/// By default there are none.
#[derive(Debug, Clone, Default)]
pub struct Unseen {
    /// Refuses an event, whatever else would apply.
    pub refusal: Option<Code>,
    /// Each count is the larger of this and that of the players at hand.
    pub players: u64,
    pub progressive_bets: u64,
    /// By [`Hand`], for each line of pay table P1.
    pub winners: [u64; Hand::ALL.len()],
}

/// Decides the event of entry `seq`, and applies it. `round` is the state of the round that it
/// names, and is left alone if it names none.
pub fn decide(
    pit: &mut Pit,
    round: &mut Round,
    event: &Event,
    seq: u64,
    unseen: &Unseen,
) -> Result<Decision, Undecidable> {
    let is_first_controls = pit.controls.is_none() && event.signed.is_some();
    if is_first_controls && !pit.would_take_as_first_controls(event) {
        return Err(Undecidable::NeedsControls);
    }
    let mut decision = Decision {
        engine: if is_first_controls { 2 } else { pit.engine() },
        rules: pit.rules.as_ref().map(|rules| rules.seq),
        controls: pit.controls.as_ref().map(|controls| controls.seq),
        ruling: Ruling::Refused,
        code: None,
        warning: None,
        results: Vec::new(),
    };

    let (id, content) = (Fingerprint::of_ids([event.id]), event.content());
    let has_round = event.round.is_some();
    let earlier = if has_round { &round.known } else { &pit.known }.get(&id).copied();
    if unseen.refusal.is_none() {
        let lacks_authority =
            || pit.controls.is_some() && !authority::has_authority(pit, round, event);
        // An event is known by that code only if its id is really that of an unseen one.
        let seems_so = |known: &Known| known.code == Some(Code::IdConflict) && lacks_authority();
        if let Some(known) = earlier.filter(|known| known.content == content && !seems_so(known)) {
            return Ok(Decision { ruling: Ruling::Duplicate, code: known.code, ..decision });
        }
        if lacks_authority() {
            return Ok(Decision { code: Some(Code::NotAuthorised), ..decision });
        }
    }

    let is_debit_reused = match &event.body {
        Body::BetPlaced(wager) => !round.use_debit(wager),
        _ => false,
    };
    decision.code = match earlier {
        Some(_) => unseen.refusal.or(Some(Code::IdConflict)),
        None => {
            let reused = is_debit_reused.then_some(Code::DebitReused);
            let code =
                unseen.refusal.or(reused).or_else(|| refusals::check(pit, round, event).err());
            let known = if has_round { &mut round.known } else { &mut pit.known };
            known.insert(id, Known { content, code });
            code
        }
    };

    match (decision.code, &event.body) {
        (None, _) => {
            decision.ruling = Ruling::Accepted;
            effects::apply(pit, round, event, seq, unseen, &mut decision)?;
        }
        (Some(code), Body::BetPlaced(wager)) if !is_debit_reused => {
            decision.results.push(instructions::refund(pit, round, event, wager, code).into());
        }
        _ => {}
    }
    Ok(decision)
}

impl Pit {
    fn would_take_as_first_controls(&self, event: &Event) -> bool {
        let no_round = Round::default();
        matches!(event.body, Body::ControlsPublished(_))
            && self.known.get(&Fingerprint::of_ids([event.id])).is_none()
            && authority::has_authority(self, &no_round, event)
            && refusals::check(self, &no_round, event).is_ok()
    }
}
