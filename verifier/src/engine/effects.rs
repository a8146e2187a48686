//! What an accepted event changes.

use std::sync::Arc;

use super::*;
use crate::records::{Bet, Choice, Deal, NoFunds, Place, Rules, Wager};

pub fn apply(
    pit: &mut Pit,
    round: &mut Round,
    event: &Event,
    seq: u64,
    unseen: &Unseen,
    decision: &mut Decision,
) -> Result<(), Undecidable> {
    let results = &mut decision.results;
    match &event.body {
        Body::RulesPublished(rules) => {
            let after = pit.jackpot.checked()?.levelled(Bounds::of(rules));
            pit.publish_rules(seq, rules);
            results.extend(change_jackpot(pit, after)?);
        }
        Body::JackpotAdjusted { meter, reserve } => {
            let after = pit.jackpot.checked()?.adjusted(*meter, *reserve);
            results.extend(change_jackpot(pit, after)?);
        }
        Body::ControlsPublished(_) => {
            pit.controls = PublishedControls::by(event, seq).map(Box::new)
        }
        Body::RoundOpened(opening) => {
            round.status = Status::Open;
            round.table = Some(opening.table.into());
            round.rules.clone_from(&pit.rules);
        }
        Body::BettingClosed => round.betting_closed = true,
        Body::BetPlaced(wager) => place_bet(round, wager),
        Body::DecisionMade { player, bet, action, .. } => {
            let at_river = round.rules.as_ref().map(|published| published.rules.no_funds_at_river);
            if let Some(player) = round.players.get_mut(&player.fingerprint()) {
                player.chosen[*bet as usize] = true;
                player.folded = *bet == Bet::Flop
                    || (*bet, *action, at_river)
                        == (Bet::River, Choice::NoFunds, Some(NoFunds::Fold));
            }
        }
        Body::CardsDealt(deal) => {
            decision.warning = lay(&mut round.layout, std::slice::from_ref(deal));
            if deal.place == Place::Flop {
                for player in round.players.values_mut() {
                    player.folded |= player.stake(Bet::Flop).is_none();
                }
            }
        }
        Body::RoundClosed { .. } => {
            round.status = Status::Closed;
            *results = revision::revise(pit, round, event, InstructionKind::Settlement, unseen)?;
        }
        Body::CardsCorrected { changes } if round.status == Status::Closed => {
            round.layout.lay(changes);
            *results = revision::revise(pit, round, event, InstructionKind::Resettlement, unseen)?;
        }
        Body::CardsCorrected { changes } => decision.warning = lay(&mut round.layout, changes),
        Body::RoundVoided => {
            round.status = Status::Voided;
            *results = revision::revise(pit, round, event, InstructionKind::Void, unseen)?;
        }
        Body::PlayerAdjusted { player, amount, currency } => {
            let payee = Payee::new(*player, currency);
            results.push(instructions::adjustment(pit, round, event, payee, *amount).into());
        }
        Body::HoldResolved { player, hold, action, .. } => {
            let resolution = instructions::resolution(pit, round, event, *player, hold, *action);
            results.extend(resolution.map(Effect::from));
        }
    }
    Ok(())
}

impl Pit {
    /// Makes these the pit's rules, and leaves the jackpot as it is.
    pub fn publish_rules(&mut self, seq: u64, rules: &Rules) {
        let decimals = rules.currencies.iter().map(|(code, it)| (code.clone(), it.decimals));
        self.decimals.extend(decimals);
        self.rules = Some(Arc::new(PublishedRules { seq, rules: rules.clone() }));
    }
}

impl PublishedControls {
    /// Those that the event of entry `seq` publishes if it is accepted.
    pub fn by(event: &Event, seq: u64) -> Option<Self> {
        let Body::ControlsPublished(controls) = &event.body else { return None };
        let signed = event.signed.as_ref()?;
        let (origin, number) = (signed.origin.to_owned(), signed.under? + 1);
        Some(Self { seq, origin, number, controls: (**controls).clone() })
    }
}

fn change_jackpot(pit: &mut Pit, after: Jackpot) -> Result<Option<Effect>, Undecidable> {
    let before = std::mem::replace(&mut pit.jackpot, after.checked()?);
    Ok(pit.rules.as_deref().map(|PublishedRules { seq, rules }| {
        let (currency, decimals) = (rules.base_currency.clone(), rules.base_decimals());
        Effect::Jackpot(Box::new(JackpotChange { rules: *seq, currency, decimals, before, after }))
    }))
}

fn place_bet(round: &mut Round, wager: &Wager) {
    let id = wager.player.fingerprint();
    if wager.bet == Bet::Ante {
        let seat = wager.seat.and_then(|seat| u8::try_from(seat).ok()).unwrap_or_default();
        round.layout.occupy(seat);
        let player = Player {
            payee: Payee::new(wager.player, &wager.currency),
            seat,
            stakes: Vec::new(),
            chosen: Default::default(),
            folded: false,
            returned: 0,
            hold: None,
        };
        round.players.insert(id, player);
    }
    if let Some(player) = round.players.get_mut(&id) {
        let stake = Stake { bet: wager.bet, amount: wager.amount, debit: wager.debit.into() };
        let position = player.stakes.partition_point(|earlier| earlier.bet < wager.bet);
        player.stakes.insert(position, stake);
        player.chosen[wager.bet as usize] = true;
    }
}

/// Lays the cards, and warns of those among them that are then seen twice.
fn lay(layout: &mut Layout, deals: &[Deal]) -> Option<String> {
    layout.lay(deals);
    let twice = Some(layout.seen_twice()).filter(|&twice| twice != 0)?;
    let given = deals.iter().filter(|deal| layout.counts(deal.place)).flat_map(|deal| &deal.cards);
    let mut names: Vec<String> =
        given.filter(|card| card.bit() & twice != 0).map(ToString::to_string).collect();
    names.sort_unstable();
    names.dedup();
    (!names.is_empty()).then(|| format!("card seen twice: {}", names.join(" ")))
}
