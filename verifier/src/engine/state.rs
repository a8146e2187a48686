//! All that the engine remembers of a pit, a round and a player.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Bounds, Code, Jackpot, Payee};
use crate::fingerprint::{Fingerprint, FingerprintMap};
use crate::records::{Bet, Card, Controls, Deal, Place, Rules, Wager};
use crate::words::Word;

#[derive(Debug, Default)]
pub struct Pit {
    pub rules: Option<Arc<PublishedRules>>,
    pub controls: Option<Box<PublishedControls>>,
    /// Of every currency that any accepted rules have had.
    pub decimals: BTreeMap<String, u8>,
    pub jackpot: Jackpot,
    /// Each operator's last instruction `seq`.
    pub wallets: BTreeMap<CompactString, u64>,
    /// The events that have no round, by id.
    pub known: FingerprintMap<Known>,
}

impl Pit {
    pub fn engine(&self) -> u8 {
        if self.controls.is_some() { 2 } else { 1 }
    }

    pub fn controls(&self) -> Option<&Controls> {
        self.controls.as_ref().map(|published| &published.controls)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PublishedRules {
    pub seq: u64,
    pub rules: Rules,
}

#[derive(Debug, Clone)]
pub struct PublishedControls {
    pub seq: u64,
    pub origin: String,
    /// How many controls the pit has accepted, these included.
    pub number: i64,
    pub controls: Controls,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Known {
    pub content: Fingerprint,
    pub code: Option<Code>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Unopened,
    Open,
    Closed,
    Voided,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Round {
    pub status: Status,
    pub table: Option<CompactString>,
    /// Many rounds share them, so whoever stores a round stores its rules apart.
    #[serde(skip)]
    pub rules: Option<Arc<PublishedRules>>,
    /// By id.
    pub known: FingerprintMap<Known>,
    used_debits: FingerprintMap<()>,
    pub betting_closed: bool,
    pub layout: Layout,
    /// By [id](crate::records::PlayerId::fingerprint), in the order of their antes.
    pub players: FingerprintMap<Player>,
    /// By the text of their ids, in the order in which they began.
    pub holds: FingerprintMap<Hold>,
    pub revision: u64,
    pub movement: Jackpot,
    /// The jackpot as the first close found it.
    pub start: Option<(Jackpot, Bounds)>,
}

impl Round {
    /// Marks a bet's debit as used, and says whether it was new.
    pub(super) fn use_debit(&mut self, wager: &Wager) -> bool {
        let Wager { player, bet, debit, .. } = wager;
        let key = Fingerprint::of_ids([player.operator, player.player, bet.word(), debit]);
        self.used_debits.insert(key, ()).is_none()
    }
}

/// The cards on the table, and the seats that have players.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// In the order in which their places were first dealt.
    pub deals: Vec<Deal>,
    /// Indexed by the seat's number.
    occupied: [bool; 10],
}

impl Layout {
    pub fn cards(&self, place: Place) -> Option<&[Card]> {
        self.deals.iter().find(|deal| deal.place == place).map(|deal| &*deal.cards)
    }

    pub fn has(&self, place: Place) -> bool {
        self.cards(place).is_some()
    }

    /// The set of the [cards](Card::bit) in these places.
    pub fn set_of(&self, places: &[Place]) -> u64 {
        let deals = self.deals.iter().filter(|deal| places.contains(&deal.place));
        deals.flat_map(|deal| &deal.cards).fold(0, |set, card| set | card.bit())
    }

    pub fn is_occupied(&self, seat: i64) -> bool {
        usize::try_from(seat).is_ok_and(|seat| self.occupied.get(seat) == Some(&true))
    }

    pub fn occupied_seats(&self) -> impl Iterator<Item = i64> {
        (0..).zip(self.occupied).filter_map(|(seat, occupied)| occupied.then_some(seat))
    }

    /// The cards of a seat with no player are ignored.
    pub fn counts(&self, place: Place) -> bool {
        !matches!(place, Place::Seat(seat) if !self.is_occupied(seat))
    }

    /// The set of the [cards](Card::bit) that are seen twice.
    pub fn seen_twice(&self) -> u64 {
        let (mut seen, mut twice) = (0, 0);
        for card in self.deals.iter().filter(|it| self.counts(it.place)).flat_map(|it| &it.cards) {
            twice |= seen & card.bit();
            seen |= card.bit();
        }
        twice
    }

    pub(super) fn occupy(&mut self, seat: u8) {
        if let Some(occupied) = self.occupied.get_mut(usize::from(seat)) {
            *occupied = true;
        }
    }

    pub(super) fn lay(&mut self, deals: &[Deal]) {
        for deal in deals {
            match self.deals.iter_mut().find(|earlier| earlier.place == deal.place) {
                Some(earlier) => earlier.cards.clone_from(&deal.cards),
                None => self.deals.push(deal.clone()),
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Player {
    pub payee: Payee,
    pub seat: u8,
    /// In the order of an instruction's lines.
    pub stakes: Vec<Stake>,
    /// By [`Bet`]: whether they have made it or declined it.
    pub chosen: [bool; Bet::ALL.len()],
    pub folded: bool,
    /// What the round's last revision returned to them.
    pub returned: i128,
    /// The id of their current hold.
    pub hold: Option<Uuid>,
}

impl Player {
    pub fn stake(&self, bet: Bet) -> Option<i64> {
        self.stakes.iter().find(|stake| stake.bet == bet).map(|stake| stake.amount)
    }

    pub fn place(&self) -> Place {
        Place::Seat(self.seat.into())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stake {
    pub bet: Bet,
    pub amount: i64,
    pub debit: CompactString,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hold {
    pub id: Uuid,
    /// Their [id](crate::records::PlayerId::fingerprint).
    pub player: Fingerprint,
    pub currency: CompactString,
    pub floor: i128,
    pub withheld: i128,
    pub resolved: bool,
}
