use std::borrow::Cow;

use serde::Serialize;

use super::values::{fold_case, is_white_space};
use super::{Controls, Deal, Rules, Time};
use crate::fingerprint::Fingerprint;
use crate::proofs::VerifierKey;
use crate::words::words;

words! {
    EventType {
        RulesPublished = "rules_published",
        JackpotAdjusted = "jackpot_adjusted",
        ControlsPublished = "controls_published",
        RoundOpened = "round_opened",
        BetPlaced = "bet_placed",
        BettingClosed = "betting_closed",
        CardsDealt = "cards_dealt",
        DecisionMade = "decision_made",
        RoundClosed = "round_closed",
        RoundVoided = "round_voided",
        CardsCorrected = "cards_corrected",
        PlayerAdjusted = "player_adjusted",
        HoldResolved = "hold_resolved",
    }
}

impl EventType {
    pub fn has_round(self) -> bool {
        !matches!(self, Self::RulesPublished | Self::JackpotAdjusted | Self::ControlsPublished)
    }

    pub fn has_approval(self) -> bool {
        use EventType::*;
        !self.has_round()
            || matches!(self, RoundVoided | CardsCorrected | PlayerAdjusted | HoldResolved)
    }

    pub fn may_be_signed(self) -> bool {
        self.has_approval() || self == Self::RoundClosed
    }
}

words! {
    /// In the order of an instruction's lines.
    Bet {
        Ante = "ante",
        Bonus = "bonus",
        Progressive = "progressive",
        Flop = "flop",
        Turn = "turn",
        River = "river",
    }
}

words! {
    Choice {
        Fold = "fold",
        Check = "check",
        NoFunds = "no_funds",
    }
}

words! {
    Resolution {
        Release = "release",
        Forfeit = "forfeit",
    }
}

/// A well-formed event. What is serialised of it is its [content](Self::content).
#[derive(Debug, Serialize)]
pub struct Event<'a> {
    pub kind: EventType,
    #[serde(skip)]
    pub id: &'a str,
    #[serde(skip)]
    pub pit: &'a str,
    #[serde(skip)]
    pub round: Option<&'a str>,
    pub at: Time,
    pub body: Body<'a>,
    pub approval: Option<Approval<'a>>,
    /// Only in version 2.
    pub signed: Option<Box<Signed<'a>>>,
    pub(super) meta: Option<Fingerprint>,
}

#[derive(Debug, Serialize)]
pub enum Body<'a> {
    RulesPublished(Box<Rules>),
    JackpotAdjusted { meter: i64, reserve: i64 },
    ControlsPublished(Box<Controls>),
    RoundOpened(Opening<'a>),
    BetPlaced(Wager<'a>),
    BettingClosed,
    CardsDealt(Deal),
    DecisionMade { player: PlayerId<'a>, bet: Bet, action: Choice, balance: Option<i64> },
    RoundClosed { deals: Option<Vec<Deal>> },
    RoundVoided,
    CardsCorrected { changes: Vec<Deal> },
    PlayerAdjusted { player: PlayerId<'a>, amount: i64, currency: Cow<'a, str> },
    HoldResolved { player: PlayerId<'a>, hold: &'a str, action: Resolution, amount: i64 },
}

#[derive(Debug, Serialize)]
pub struct Opening<'a> {
    pub table: &'a str,
    pub dealer: Option<&'a str>,
    pub deck: Option<&'a str>,
    pub video: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct Wager<'a> {
    pub player: PlayerId<'a>,
    pub bet: Bet,
    pub amount: i64,
    pub currency: Cow<'a, str>,
    pub debit: &'a str,
    pub seat: Option<i64>,
    pub balance: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct PlayerId<'a> {
    pub operator: &'a str,
    pub player: &'a str,
}

impl PlayerId<'_> {
    pub fn fingerprint(self) -> Fingerprint {
        Fingerprint::of_ids([self.operator, self.player])
    }
}

#[derive(Debug, Serialize)]
pub struct Approval<'a> {
    pub reason: &'a str,
    pub requested_by: &'a str,
    pub approved_by: &'a str,
}

impl Approval<'_> {
    pub fn is_by_one_person(&self) -> bool {
        let person = |name: &str| fold_case(name.trim_matches(is_white_space));
        person(self.requested_by) == person(self.approved_by)
    }
}

#[derive(Debug, Serialize)]
pub struct Signed<'a> {
    pub origin: &'a str,
    /// None for a close.
    pub under: Option<i64>,
    /// The keys in `signatures`, each of which has signed.
    #[serde(skip)]
    pub signers: Vec<VerifierKey>,
}

impl<'a> Event<'a> {
    /// The player to whom its entry belongs.
    pub fn player(&self) -> Option<PlayerId<'a>> {
        match self.body {
            Body::BetPlaced(Wager { player, .. })
            | Body::DecisionMade { player, .. }
            | Body::PlayerAdjusted { player, .. }
            | Body::HoldResolved { player, .. } => Some(player),
            _ => None,
        }
    }

    /// Equal for two events of one id, round and pit, exactly if they have the same content.
    pub fn content(&self) -> Fingerprint {
        match postcard::to_slice(self, &mut [0; 256]) {
            Ok(bytes) => Fingerprint::of_bytes(bytes),
            // Only a lack of room can make it fail.
            Err(_) => Fingerprint::of_bytes(&postcard::to_allocvec(self).unwrap_or_default()),
        }
    }
}
