//! Each player's part of a round's view.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Serialize;
use serde_json::value::RawValue;

use super::view::{self, Stakes};
use super::{BestHand, Hold, Recorder};
use crate::engine::{
    self, Instruction, InstructionKind, Line, Outcome, Payee, Pit, Player, Prize, Round,
};
use crate::fingerprint::FingerprintMap;
use crate::records::{Bet, Place, Rules};
use crate::words::{Word, words};

words! {
    Out {
        Fold = "fold",
        Timeout = "timeout",
        NoFunds = "no_funds",
    }
}

#[derive(Debug, Default, Serialize)]
pub struct PlayerView {
    pub operator: CompactString,
    pub player: CompactString,
    pub seat: Option<u8>,
    pub currency: Option<CompactString>,
    pub bets: Vec<Placed>,
    pub refused: Vec<Refused>,
    choices: Vec<Offer>,
    pub out: Option<Out>,
    pub hand: Option<BestHand>,
    pub results: Vec<Settled>,
    instructions: Vec<Box<RawValue>>,
    pub totals: BTreeMap<CompactString, Totals>,
}

#[derive(Debug, Serialize)]
pub struct Placed {
    pub bet: Bet,
    pub stake: i64,
    debit: CompactString,
}

#[derive(Debug, Serialize)]
pub struct Refused {
    #[serde(flatten)]
    pub placed: Placed,
    pub currency: CompactString,
    pub code: Option<String>,
}

#[derive(Debug, Serialize)]
struct Offer {
    bet: Bet,
    min: i128,
    max: i128,
    otherwise: Option<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Settled {
    #[serde(flatten)]
    pub placed: Placed,
    pub returned: i128,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prize: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_meter: Option<i128>,
    why: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub staked: i128,
    pub paid: i128,
    pub withheld: i128,
    pub forfeited: i128,
    pub net: i128,
}

pub(super) fn of(recorder: &Recorder, holds: &[Hold], pit: &Pit, round: &Round) -> Vec<PlayerView> {
    let stakes = view::stakes(round);
    let hand = |seat| (seat, BestHand::of(&round.layout, Place::Seat(seat)));
    let hands: BTreeMap<_, _> = round.layout.occupied_seats().map(hand).collect();
    let mut views = FingerprintMap::<PlayerView>::default();
    for player in round.players.values() {
        let (payee, id) = (&player.payee, player.payee.id().fingerprint());
        let offered = Bet::ALL.iter().filter(|&&bet| engine::may_bet(pit, round, player, bet));
        let stakes = stakes.get(payee.currency.as_str());
        let mut view = PlayerView {
            seat: Some(player.seat),
            currency: Some(payee.currency.clone()),
            choices: offered.filter_map(|&bet| Some(Offer::new(bet, player, stakes?))).collect(),
            out: player.folded.then(|| recorder.outs.get(&id).copied().unwrap_or(Out::Timeout)),
            hand: hands.get(&player.seat.into()).cloned().flatten(),
            ..PlayerView::named(payee)
        };
        for stake in &player.stakes {
            view.bets.push(Placed {
                bet: stake.bet,
                stake: stake.amount,
                debit: stake.debit.clone(),
            });
            view.count(payee, stake.amount.into(), 0);
        }
        views.insert(id, view);
    }
    for (instruction, spelt) in recorder.instructions.iter().zip(&recorder.spelt) {
        let id = instruction.payee.id().fingerprint();
        if views.get(&id).is_none() {
            views.insert(id, PlayerView::named(&instruction.payee));
        }
        if let Some(view) = views.get_mut(&id) {
            view.instructions.push(spelt.clone());
            view.take(instruction, round);
        }
    }
    for hold in holds {
        if let Some(view) = views.get_mut(&hold.payee.id().fingerprint()) {
            let totals = view.count(&hold.payee, 0, 0);
            totals.withheld = totals.withheld.saturating_add(hold.held);
            totals.forfeited = totals.forfeited.saturating_add(hold.forfeited);
        }
    }
    views.values_mut().map(std::mem::take).collect()
}

impl PlayerView {
    fn named(payee: &Payee) -> Self {
        Self { operator: payee.operator.clone(), player: payee.player.clone(), ..Self::default() }
    }

    /// A player's payments for revisions add up to what the last returned, so this cannot overflow.
    fn count(&mut self, payee: &Payee, staked: i128, paid: i128) -> &mut Totals {
        let totals = self.totals.entry(payee.currency.clone()).or_default();
        totals.staked += staked;
        totals.paid += paid;
        totals.net = totals.paid - totals.staked;
        totals
    }

    fn take(&mut self, instruction: &Instruction, round: &Round) {
        let Instruction { payee, occasion, lines, .. } = instruction;
        self.count(payee, 0, instruction.amount);
        if occasion.kind == InstructionKind::Refund {
            self.count(payee, instruction.staked, 0);
            self.refused.extend(lines.iter().map(|line| Refused {
                placed: Placed::of(line),
                currency: payee.currency.clone(),
                code: occasion.reason.clone(),
            }));
        } else if let Some(published) = round.rules.as_ref().filter(|_| occasion.revision > 0) {
            let is_tie = lines.iter().any(|it| (it.bet, it.outcome) == (Bet::Flop, Outcome::Push));
            let why = |line| why(line, &published.rules, self.out.is_some(), is_tie);
            self.results = lines.iter().map(|line| Settled::of(line, why(line))).collect();
        }
    }
}

impl Placed {
    fn of(line: &Line) -> Self {
        Self { bet: line.bet, stake: line.stake, debit: line.debit.clone() }
    }
}

impl Offer {
    fn new(bet: Bet, player: &Player, stakes: &Stakes) -> Self {
        let ante = i128::from(player.stake(Bet::Ante).unwrap_or(0));
        let (min, max, otherwise) = match bet {
            Bet::Bonus => (stakes.bonus_min, stakes.bonus_max, None),
            Bet::Progressive => (stakes.progressive, stakes.progressive, None),
            Bet::Flop => (2 * ante, 2 * ante, Some("fold")),
            Bet::Ante | Bet::Turn | Bet::River => (ante, ante, Some("check")),
        };
        Self { bet, min, max, otherwise }
    }
}

impl Settled {
    fn of(line: &Line, why: &'static str) -> Self {
        Self {
            placed: Placed::of(line),
            returned: line.returned,
            outcome: line.outcome,
            prize: line.prize.map(|prize| prize.to_string()),
            from_meter: match line.prize {
                Some(Prize::P1 { from_meter, .. }) => Some(from_meter),
                _ => None,
            },
            why,
        }
    }
}

fn why(line: &Line, rules: &Rules, has_folded: bool, is_tie: bool) -> &'static str {
    let back = if rules.progressive.stake_returned { line.stake.into() } else { 0 };
    match (line.prize, line.bet, line.outcome) {
        (_, _, Outcome::Void) => "void",
        (Some(Prize::Bonus(_)), ..) => "bonus_wins",
        (Some(Prize::P1 { from_meter, .. }), ..) if line.returned > from_meter + back => {
            "p1_topped_up"
        }
        (Some(Prize::P1 { .. }), ..) => "p1",
        (Some(Prize::P2(_)), ..) => "p2",
        (Some(Prize::P3(_)), ..) => "p3",
        (_, Bet::Progressive, _) if has_folded => "progressive_folded",
        (_, Bet::Progressive, _) => "progressive_loses",
        (_, Bet::Bonus, _) if !has_folded || rules.bonus.survives_fold => "bonus_loses",
        _ if has_folded => "folded",
        (_, _, Outcome::Push) if is_tie => "tie",
        (_, _, Outcome::Push) => "ante_pushes",
        (_, Bet::Ante, Outcome::Win) => "ante_wins",
        (_, _, Outcome::Win) => "street_wins",
        _ => "dealer_wins",
    }
}
