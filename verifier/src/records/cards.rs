use std::fmt;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::fields::{self, Fields};
use super::{Malformed, Read, require, values};
use crate::json::Json;

const RANKS: &[u8; 13] = b"23456789TJQKA";
const SUITS: &[u8; 4] = b"cdhs";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card(u8);

pub type Cards = ArrayVec<Card, 3>;

impl Card {
    pub fn parse(text: &str) -> Option<Self> {
        let mut characters = text.chars().filter(|it| !matches!(it, '\u{fe0e}' | '\u{fe0f}'));
        let rank = match characters.next()?.to_ascii_uppercase() {
            '1' => characters.next().filter(|&zero| zero == '0').map(|_| 'T')?,
            rank => rank,
        };
        let suit = match characters.next()? {
            ' ' => characters.next()?,
            suit => suit,
        };
        let rank = RANKS.iter().position(|&letter| char::from(letter) == rank)?;
        let suit = match suit {
            'c' | 'C' | '♣' => 0,
            'd' | 'D' | '♦' => 1,
            'h' | 'H' | '♥' => 2,
            's' | 'S' | '♠' => 3,
            _ => return None,
        };
        characters.next().is_none().then_some(Self(suit * 16 + rank as u8))
    }

    /// From 2 to 14, which is the ace.
    pub fn rank(self) -> u8 {
        self.0 % 16 + 2
    }

    /// From 0 to 3: clubs, diamonds, hearts and spades.
    pub fn suit(self) -> u8 {
        self.0 / 16
    }

    /// Its place in a set of cards, which has 16 bits for each suit.
    pub fn bit(self) -> u64 {
        1 << self.0
    }
}

impl fmt::Display for Card {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (rank, suit) = (RANKS[usize::from(self.rank() - 2)], SUITS[usize::from(self.suit())]);
        write!(formatter, "{}{}", char::from(rank), char::from(suit))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// The seat need not exist.
    Seat(i64),
    Dealer,
    Flop,
    Turn,
    River,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Deal {
    pub place: Place,
    pub cards: Cards,
}

impl Deal {
    pub(super) fn read(fields: &mut Fields) -> Read<Self> {
        let (place, count) = match fields.required("to", values::string)? {
            "seat" => (Place::Seat(fields.required("seat", values::number)?), 2),
            "dealer" => (Place::Dealer, 2),
            "flop" => (Place::Flop, 3),
            "turn" => (Place::Turn, 1),
            "river" => (Place::River, 1),
            _ => return Err(Malformed::because("to: should be a place for cards")),
        };
        let card = |value: &Json| {
            value
                .string()
                .and_then(Card::parse)
                .ok_or_else(|| Malformed::because("should be cards"))
        };
        let cards = fields.required("cards", |value| fields::array(value, count..=count, card))?;
        Ok(Self { place, cards })
    }

    pub(super) fn read_many(value: &Json, fewest: usize) -> Read<Vec<Self>> {
        let deals: Vec<Self> =
            fields::array(value, fewest..=usize::MAX, |deal| fields::object(deal, Self::read))?;
        let mut places = std::collections::BTreeSet::new();
        require(deals.iter().all(|deal| places.insert(deal.place)), "has a place twice")?;
        Ok(deals)
    }
}
