//! What the engine gives for an event.

use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Bounds, Figure, Jackpot};
use crate::records::{Bet, BonusLine, Hand, PlayerId, Time};
use crate::words::{Word, words};

words! {
    /// An event's `verdict`, under a name that keeps it apart from an audit's.
    Ruling {
        Accepted = "accepted",
        Duplicate = "duplicate",
        Refused = "refused",
    }
}

words! {
    Code {
        Malformed = "malformed",
        NotAuthorised = "not_authorised",
        IdConflict = "id_conflict",
        DebitReused = "debit_reused",
        NeedsSecondPerson = "needs_second_person",
        NoRules = "no_rules",
        CurrencyChanged = "currency_changed",
        JackpotOutOfRange = "jackpot_out_of_range",
        RoundExists = "round_exists",
        UnknownTable = "unknown_table",
        UnknownRound = "unknown_round",
        RoundVoided = "round_voided",
        RoundClosed = "round_closed",
        NoAnte = "no_ante",
        AlreadyDealt = "already_dealt",
        TooEarly = "too_early",
        TooLate = "too_late",
        PlayerFolded = "player_folded",
        AlreadyPlaced = "already_placed",
        NotAllowed = "not_allowed",
        UnknownOperator = "unknown_operator",
        NotHeld = "not_held",
        BadSeat = "bad_seat",
        SeatTaken = "seat_taken",
        RoundFull = "round_full",
        BadCurrency = "bad_currency",
        BadAmount = "bad_amount",
        NotDealt = "not_dealt",
        CardsMissing = "cards_missing",
        CardsDiffer = "cards_differ",
        DuplicateCard = "duplicate_card",
    }
}

words! {
    /// The first three are also the `action` of a revision.
    InstructionKind {
        Settlement = "settlement",
        Resettlement = "resettlement",
        Void = "void",
        Refund = "refund",
        Adjustment = "adjustment",
        Release = "release",
        Forfeit = "forfeit",
    }
}

words! {
    Outcome {
        Win = "win",
        Push = "push",
        Lose = "lose",
        Void = "void",
        Refund = "refund",
    }
}

#[derive(Debug)]
pub struct Decision {
    pub engine: u8,
    /// The `seq` of the rules and the controls that the pit had before the event.
    pub rules: Option<u64>,
    pub controls: Option<u64>,
    pub ruling: Ruling,
    pub code: Option<Code>,
    pub warning: Option<String>,
    pub results: Vec<Effect>,
}

/// One of an event's results, each of which gets an entry.
#[derive(Debug)]
pub enum Effect {
    Jackpot(Box<JackpotChange>),
    Revision(Box<Revision>),
    Instruction(Box<Instruction>),
}

impl Effect {
    pub fn round(&self) -> Option<&str> {
        match self {
            Self::Jackpot(_) => None,
            Self::Revision(revision) => Some(&revision.round),
            Self::Instruction(instruction) => Some(&instruction.occasion.round),
        }
    }

    /// The player to whom its entry belongs.
    pub fn player(&self) -> Option<PlayerId<'_>> {
        if let Self::Instruction(it) = self { Some(it.payee.id()) } else { None }
    }
}

impl From<Instruction> for Effect {
    fn from(instruction: Instruction) -> Self {
        Self::Instruction(Box::new(instruction))
    }
}

#[derive(Debug)]
pub struct JackpotChange {
    pub rules: u64,
    pub currency: String,
    pub decimals: u8,
    pub before: Jackpot,
    pub after: Jackpot,
}

#[derive(Debug)]
pub struct Revision {
    pub round: CompactString,
    pub number: u64,
    pub action: InstructionKind,
    pub round_rules: u64,
    pub rules: u64,
    pub bounds: Bounds,
    pub players: u64,
    pub progressive_bets: u64,
    /// The weakest first.
    pub awards: Vec<Award>,
    pub before: Jackpot,
    pub after: Jackpot,
    pub movement: Jackpot,
}

#[derive(Debug)]
pub struct Award {
    pub line: Hand,
    pub meter: Figure,
    pub winners: u64,
    /// In minor units of the base currency.
    pub share: i128,
}

/// What all the instructions of one event have in common.
#[derive(Debug)]
pub struct Occasion {
    pub kind: InstructionKind,
    pub table: Option<CompactString>,
    pub round: CompactString,
    pub revision: u64,
    pub reason: Option<String>,
    pub at: Time,
}

#[derive(Debug)]
pub struct Instruction {
    pub occasion: Arc<Occasion>,
    pub id: Uuid,
    pub seq: u64,
    pub payee: Payee,
    pub amount: i128,
    pub staked: i128,
    pub returned: i128,
    pub lines: Vec<Line>,
    pub withheld: i128,
    pub hold: Option<Uuid>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Payee {
    pub operator: CompactString,
    pub player: CompactString,
    pub currency: CompactString,
}

impl Payee {
    pub fn new(id: PlayerId, currency: &str) -> Self {
        Self { operator: id.operator.into(), player: id.player.into(), currency: currency.into() }
    }

    pub fn id(&self) -> PlayerId<'_> {
        PlayerId { operator: &self.operator, player: &self.player }
    }
}

#[derive(Debug)]
pub struct Line {
    pub bet: Bet,
    pub debit: CompactString,
    pub stake: i64,
    pub returned: i128,
    pub outcome: Outcome,
    pub prize: Option<Prize>,
}

#[derive(Debug, Clone, Copy)]
pub enum Prize {
    Bonus(BonusLine),
    P1 { line: Hand, from_meter: i128 },
    P2(Hand),
    P3(Hand),
}

impl std::fmt::Display for Prize {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Bonus(line) => formatter.write_str(line.word()),
            Self::P1 { line, .. } => write!(formatter, "p1:{}", line.word()),
            Self::P2(line) => write!(formatter, "p2:{}", line.word()),
            Self::P3(line) => write!(formatter, "p3:{}", line.word()),
        }
    }
}
