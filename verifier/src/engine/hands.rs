//! The strength of a poker hand.

use crate::records::{BonusLine, Card, Hand};

const ACE: u8 = 14;
const KING: u8 = 13;
const JACK: u8 = 11;

/// Of two hands, the better has the greater strength.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strength {
    pub kind: Hand,
    /// Sets of ranks, a bit for each, so that the set with the higher card is the greater number.
    made: u16,
    kickers: u16,
}

/// That of the best five in a set of at most seven [cards](Card::bit).
pub fn strength(cards: u64) -> Strength {
    let suits = [0, 16, 32, 48].map(|shift| (cards >> shift) as u16);
    let [clubs, diamonds, hearts, spades] = suits;
    let ranks = clubs | diamonds | hearts | spades;
    let (black, red) = (clubs | spades, diamonds | hearts);
    let (both_black, both_red) = (clubs & spades, diamonds & hearts);
    let pairs = both_black | both_red | (black & red);
    let triples = (both_black & red) | (both_red & black);
    let fours = both_black & both_red;
    let flush = suits.into_iter().find(|suit| suit.count_ones() >= 5);

    let hand = |kind, made: u16, kickers| Strength { kind, made, kickers };
    let with_kickers = |kind, made: u16, count| hand(kind, made, highest(ranks & !made, count));
    let triple = highest(triples, 1);
    if let Some(top) = flush.and_then(top_of_straight) {
        let is_royal = top == 1 << (ACE - 2);
        hand(if is_royal { Hand::RoyalFlush } else { Hand::StraightFlush }, top, 0)
    } else if fours != 0 {
        with_kickers(Hand::FourOfAKind, fours, 1)
    } else if triple != 0 && pairs != triple {
        hand(Hand::FullHouse, triple, highest(pairs & !triple, 1))
    } else if let Some(suit) = flush {
        hand(Hand::Flush, highest(suit, 5), 0)
    } else if let Some(top) = top_of_straight(ranks) {
        hand(Hand::Straight, top, 0)
    } else if triple != 0 {
        with_kickers(Hand::ThreeOfAKind, triple, 2)
    } else if pairs.count_ones() >= 2 {
        with_kickers(Hand::TwoPair, highest(pairs, 2), 1)
    } else if pairs != 0 {
        with_kickers(Hand::Pair, pairs, 3)
    } else {
        with_kickers(Hand::HighCard, 0, 5)
    }
}

fn highest(mut ranks: u16, count: u32) -> u16 {
    for _ in count..ranks.count_ones() {
        ranks &= ranks - 1;
    }
    ranks
}

fn top_of_straight(ranks: u16) -> Option<u16> {
    // Shifted up by one, to make room for the ace below the two.
    let line = ranks << 1 | ranks >> (ACE - 2);
    let tops = line & line << 1 & line << 2 & line << 3 & line << 4;
    (tops != 0).then(|| highest(tops, 1) >> 1)
}

/// The line that two hole cards match, whatever the dealer has.
pub fn bonus_line(hole: &[Card]) -> Option<BonusLine> {
    let &[one, other] = hole else { return None };
    let (high, low) = (one.rank().max(other.rank()), one.rank().min(other.rank()));
    Some(match (high, low, one.suit() == other.suit()) {
        (ACE, ACE, _) => BonusLine::Aces,
        (JACK.., _, _) if high == low => BonusLine::HighPair,
        _ if high == low => BonusLine::LowPair,
        (ACE, KING, true) => BonusLine::AceKingSuited,
        (ACE, KING, false) => BonusLine::AceKingOffsuit,
        (ACE, JACK.., true) => BonusLine::AceFaceSuited,
        (ACE, JACK.., false) => BonusLine::AceFaceOffsuit,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    fn deck() -> Vec<u64> {
        (0..64).filter(|bit| bit % 16 < 13).map(|bit| 1 << bit).collect()
    }

    fn each_choice(cards: &[u64], count: usize, chosen: u64, visit: &mut impl FnMut(u64)) {
        if count == 0 {
            return visit(chosen);
        }
        for (position, card) in cards.iter().enumerate() {
            each_choice(&cards[position + 1..], count - 1, chosen | card, visit);
        }
    }

    #[test]
    fn all_hands_of_five_have_the_known_counts_and_7462_strengths() {
        let (mut counts, mut strengths) = (BTreeMap::new(), BTreeSet::new());
        each_choice(&deck(), 5, 0, &mut |cards| {
            let strength = strength(cards);
            *counts.entry(strength.kind).or_insert(0) += 1;
            strengths.insert(
                (strength.kind as u64) << 32
                    | u64::from(strength.made) << 16
                    | u64::from(strength.kickers),
            );
        });
        let expected = [1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 36, 4];
        assert_eq!(counts.into_values().collect::<Vec<u32>>(), expected);
        assert_eq!(strengths.len(), 7462);
    }

    #[test]
    fn seven_cards_are_as_strong_as_their_best_five() {
        // Five high ranks and the low end of a wheel make every kind of hand common.
        let ranks = [0, 1, 2, 3, 8, 9, 10, 11, 12];
        let mut deck: Vec<u64> =
            deck().into_iter().filter(|it| ranks.contains(&(it.trailing_zeros() % 16))).collect();
        let mut seed = 1_u64;
        for _ in 0..20_000 {
            for position in 0..7 {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
                deck.swap(position, position + (seed >> 33) as usize % (36 - position));
            }
            let mut best = None;
            each_choice(&deck[..7], 5, 0, &mut |five| best = best.max(Some(strength(five))));
            assert_eq!(Some(strength(deck[..7].iter().sum())), best);
        }
    }
}
