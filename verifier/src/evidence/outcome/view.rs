//! A round's view, as `docs/game-servers/live-pit.md` says.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BestHand, Dealt, PlayerView, cards};
use crate::engine::{Round, Status};
use crate::evidence::chain::Chain;
use crate::records::{Place, Time};

#[derive(Debug, Serialize)]
pub struct View {
    v: u8,
    pub pit: String,
    pub round: String,
    pub as_of: u64,
    pub status: &'static str,
    pub revision: u64,
    pub table: Option<String>,
    pub opened_at: Option<String>,
    rules: Option<u64>,
    window: Option<&'static str>,
    stakes: BTreeMap<String, Stakes>,
    pub cards: Vec<Dealt>,
    to_deal: Vec<Dealt>,
    seen_twice: Vec<String>,
    can_close: bool,
    pub dealer_hand: Option<BestHand>,
    pub players: Vec<PlayerView>,
}

/// The limits of the round's table in one currency.
#[derive(Debug, Serialize)]
pub(super) struct Stakes {
    decimals: u8,
    ante_min: i128,
    ante_max: i128,
    pub bonus_min: i128,
    pub bonus_max: i128,
    pub progressive: i128,
}

impl View {
    pub(super) fn of(
        chain: &Chain,
        round: &Round,
        opened_at: Option<Time>,
        players: Vec<PlayerView>,
    ) -> Self {
        let (layout, is_open) = (&round.layout, round.status == Status::Open);
        let shared = [Place::Flop, Place::Turn, Place::River, Place::Dealer];
        let needed = shared.into_iter().filter(|&place| round.close_needs(place));
        let needed = layout.occupied_seats().map(Place::Seat).chain(needed);
        let to_deal = needed.filter(|&place| is_open && !layout.has(place));
        let to_deal: Vec<_> = to_deal.map(|place| Dealt::new(place, &[])).collect();
        let seen_twice = cards::seen_twice(layout);
        Self {
            v: 1,
            pit: chain.pit.clone(),
            round: chain.round.clone(),
            as_of: chain.as_of(),
            status: match round.status {
                Status::Unopened => "unopened",
                Status::Open => "open",
                Status::Closed => "closed",
                Status::Voided => "voided",
            },
            revision: round.revision,
            table: round.table.as_deref().map(str::to_owned),
            opened_at: opened_at.map(|time| time.to_string()),
            rules: round.rules.as_ref().map(|rules| rules.seq),
            window: window(round).filter(|_| is_open),
            stakes: stakes(round),
            cards: layout.deals.iter().map(|deal| Dealt::new(deal.place, &deal.cards)).collect(),
            can_close: is_open
                && chain.player.is_none()
                && to_deal.is_empty()
                && seen_twice.is_empty(),
            to_deal,
            seen_twice,
            dealer_hand: BestHand::of(layout, Place::Dealer),
            players,
        }
    }
}

fn window(round: &Round) -> Option<&'static str> {
    let streets = [(Place::Flop, "flop"), (Place::Turn, "turn"), (Place::River, "river")];
    let next = streets.into_iter().find(|&(place, _)| !round.layout.has(place));
    if round.betting_closed { next.map(|(_, name)| name) } else { Some("betting") }
}

pub(super) fn stakes(round: &Round) -> BTreeMap<String, Stakes> {
    let Some(published) = &round.rules else { return BTreeMap::new() };
    let rules = &published.rules;
    let limits = rules.limits_at(round.table.as_deref().unwrap_or_default());
    let by_currency = rules.currencies.iter().map(|(code, currency)| {
        // Valid rules keep every limit within range.
        let convert = |amount: i64| currency.convert(amount.into()).unwrap_or_default();
        let stakes = Stakes {
            decimals: currency.decimals,
            ante_min: convert(limits.ante_min),
            ante_max: convert(limits.ante_max),
            bonus_min: convert(limits.bonus_min),
            bonus_max: convert(limits.bonus_max),
            progressive: convert(rules.progressive.stake),
        };
        (code.clone(), stakes)
    });
    by_currency.collect()
}
