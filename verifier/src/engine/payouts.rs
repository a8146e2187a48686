//! What each bet returns, once the cards are known.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::hands::{self, Strength};
use super::{Award, Layout, Line, Outcome, Player, Prize, Stake, Undecidable};
use crate::records::{Bet, BonusLine, Hand, Place, Rules, Tie};

const BOARD: [Place; 3] = [Place::Flop, Place::Turn, Place::River];

/// A close has all the cards that any of its bets depends on, so a hand that lacks some is never
/// asked about.
pub struct Showdown<'a> {
    rules: &'a Rules,
    layout: &'a Layout,
    board: Hand,
    dealer: Strength,
    /// Indexed by the seat's number.
    seats: [Option<Strength>; 10],
}

/// A pay table's highest line at or below a hand, with what it pays.
fn line_for(table: &BTreeMap<Hand, i64>, hand: Hand) -> Option<(Hand, i64)> {
    table.range(..=hand).next_back().map(|(&line, &pays)| (line, pays))
}

impl<'a> Showdown<'a> {
    pub fn new(rules: &'a Rules, layout: &'a Layout) -> Self {
        let board = layout.set_of(&BOARD);
        let with_board = |place| hands::strength(board | layout.set_of(&[place]));
        let seat = |seat| layout.is_occupied(seat).then(|| with_board(Place::Seat(seat)));
        Self {
            rules,
            layout,
            board: hands::strength(board).kind,
            dealer: with_board(Place::Dealer),
            seats: std::array::from_fn(|number| seat(number as i64)),
        }
    }

    /// The hand of a player who has not folded.
    fn hand(&self, player: &Player) -> Option<Strength> {
        self.seats.get(usize::from(player.seat)).copied().flatten().filter(|_| !player.folded)
    }

    pub fn p1_line(&self, player: &Player) -> Option<Hand> {
        player.stake(Bet::Progressive)?;
        let mut hand = self.hand(player).map(|it| it.kind).filter(|&kind| kind > self.board)?;
        if hand == Hand::RoyalFlush
            && hands::strength(self.layout.set_of(&[player.place(), Place::Flop])).kind == hand
        {
            hand = Hand::RoyalFlushOnFlop;
        }
        line_for(&self.rules.progressive.p1_bp, hand).map(|(line, _)| line)
    }

    pub fn line(
        &self,
        player: &Player,
        stake: &Stake,
        awards: &[Award],
    ) -> Result<Line, Undecidable> {
        let amount = i128::from(stake.amount);
        let won = match stake.bet {
            Bet::Bonus => {
                self.bonus(player).map(|(line, odds)| (line, amount * i128::from(odds + 1)))
            }
            Bet::Progressive => {
                let back = if self.rules.progressive.stake_returned { amount } else { 0 };
                self.progressive(player, awards)?.map(|(prize, pays)| (prize, pays + back))
            }
            _ => return Ok(self.main_game(player, stake)),
        };
        Ok(match won {
            Some((prize, returned)) => {
                Line { prize: Some(prize), ..stake.line(Outcome::Win, returned) }
            }
            None => stake.line(Outcome::Lose, 0),
        })
    }

    fn main_game(&self, player: &Player, stake: &Stake) -> Line {
        let amount = i128::from(stake.amount);
        match self.hand(player).map(|hand| (hand.cmp(&self.dealer), hand.kind)) {
            None | Some((Ordering::Less, _)) => stake.line(Outcome::Lose, 0),
            Some((Ordering::Equal, _)) if self.rules.tie == Tie::Push => {
                stake.line(Outcome::Push, amount)
            }
            Some((_, kind)) if stake.bet == Bet::Ante && kind < self.rules.ante_pays_from => {
                stake.line(Outcome::Push, amount)
            }
            Some(_) => stake.line(Outcome::Win, 2 * amount),
        }
    }

    /// The line, and its odds to 1.
    fn bonus(&self, player: &Player) -> Option<(Prize, i64)> {
        let bonus = &self.rules.bonus;
        if player.folded && !bonus.survives_fold {
            return None;
        }
        let line_of = |place| hands::bonus_line(self.layout.cards(place)?);
        let mut line = line_of(player.place())?;
        if line == BonusLine::Aces
            && line_of(Place::Dealer) == Some(BonusLine::Aces)
            && bonus.pays.contains_key(&BonusLine::AcesAndDealersAces)
        {
            line = BonusLine::AcesAndDealersAces;
        }
        Some((Prize::Bonus(line), *bonus.pays.get(&line)?))
    }

    /// The prize, and what it pays in the player's currency.
    fn progressive(
        &self,
        player: &Player,
        awards: &[Award],
    ) -> Result<Option<(Prize, i128)>, Undecidable> {
        let convert = |amount: i128| {
            let currency = self.rules.currencies.get(player.payee.currency.as_str());
            currency.and_then(|currency| currency.convert(amount)).ok_or(Undecidable::Overflow)
        };
        let tables = &self.rules.progressive;
        let p1 = self.p1_line(player).and_then(|line| awards.iter().find(|it| it.line == line));
        let p2 = self.hand(player).and_then(|hand| line_for(&tables.p2, hand.kind));
        let p3 = line_for(&tables.p3, self.board);
        let pays = |line: Option<(Hand, i64)>| line.map_or(0, |(_, pays)| i128::from(pays));
        let prize = match (p1, p2, p3) {
            (Some(award), _, _) => {
                Prize::P1 { line: award.line, from_meter: convert(award.share)? }
            }
            (_, _, Some((line, _))) if pays(p3) > pays(p2) => Prize::P3(line),
            (_, Some((line, _)), _) => Prize::P2(line),
            _ => return Ok(None),
        };
        let largest = pays(p2).max(pays(p3)).max(p1.map_or(0, |award| award.share));
        Ok(Some((prize, convert(largest)?)))
    }
}

impl Stake {
    pub(super) fn line(&self, outcome: Outcome, returned: i128) -> Line {
        let debit = self.debit.clone();
        Line { bet: self.bet, debit, stake: self.amount, returned, outcome, prize: None }
    }
}
