use std::cmp::Reverse;

use serde::Serialize;

use crate::engine::{Layout, hands};
use crate::records::{Card, Hand, Place};

#[derive(Debug, Clone, Serialize)]
pub struct Dealt {
    pub to: &'static str,
    pub seat: Option<i64>,
    pub cards: Vec<String>,
}

impl Dealt {
    pub(super) fn new(place: Place, cards: &[Card]) -> Self {
        let (to, seat) = match place {
            Place::Seat(seat) => ("seat", Some(seat)),
            Place::Dealer => ("dealer", None),
            Place::Flop => ("flop", None),
            Place::Turn => ("turn", None),
            Place::River => ("river", None),
        };
        Self { to, seat, cards: names(cards) }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct BestHand {
    pub kind: Hand,
    pub best_five: Vec<String>,
}

impl BestHand {
    /// There is none before the place and the flop are dealt, or with a card twice.
    pub(super) fn of(layout: &Layout, place: Place) -> Option<Self> {
        let mut cards = [layout.cards(place)?, layout.cards(Place::Flop)?].concat();
        cards.extend(
            [Place::Turn, Place::River].into_iter().flat_map(|it| layout.cards(it)).flatten(),
        );
        if set_of(&cards).count_ones() as usize != cards.len() {
            return None;
        }
        let best = hands::strength(set_of(&cards));
        // With the first card as the highest bit, counting down gives the lexicographic order.
        let choices = (0..1_u32 << cards.len()).rev().filter(|chosen| chosen.count_ones() == 5);
        let pick = |chosen: u32| -> Vec<Card> {
            let bits = (0..cards.len()).rev();
            cards
                .iter()
                .zip(bits)
                .filter(|(_, bit)| chosen >> bit & 1 == 1)
                .map(|it| *it.0)
                .collect()
        };
        let mut five = choices.map(pick).find(|five| hands::strength(set_of(five)) == best)?;

        let ranks: Vec<u8> = five.iter().map(|card| card.rank()).collect();
        let count = |rank| ranks.iter().filter(|&&other| other == rank).count();
        five.sort_by_key(|card| Reverse((count(card.rank()), card.rank())));
        let is_straight = matches!(best.kind, Hand::Straight | Hand::StraightFlush);
        if is_straight && count(14) == 1 && count(2) == 1 {
            five.rotate_left(1);
        }
        Some(Self { kind: best.kind, best_five: names(&five) })
    }
}

/// Sorted.
pub(super) fn seen_twice(layout: &Layout) -> Vec<String> {
    let (twice, dealt) = (layout.seen_twice(), layout.deals.iter().flat_map(|deal| &deal.cards));
    let mut names = names(dealt.filter(|card| card.bit() & twice != 0));
    names.sort_unstable();
    names.dedup();
    names
}

fn set_of(cards: &[Card]) -> u64 {
    cards.iter().fold(0, |set, card| set | card.bit())
}

fn names<'a>(cards: impl IntoIterator<Item = &'a Card>) -> Vec<String> {
    cards.into_iter().map(ToString::to_string).collect()
}
