//! The first code that applies to a new event, in the order of the specification's tables.

use super::jackpot::scaled;
use super::{Bounds, Code, Layout, Pit, Player, Round, Status};
use crate::fingerprint::Fingerprint;
use crate::records::{
    Bet, Body, Card, Choice, Currency, Deal, Event, EventType, Place, PlayerId, Rules, Wager,
};

const MOST_PLAYERS: usize = 20_000;

type Checked = Result<(), Code>;

fn refuse_if(applies: bool, code: Code) -> Checked {
    if applies { Err(code) } else { Ok(()) }
}

pub fn check(pit: &Pit, round: &Round, event: &Event) -> Checked {
    let by_one = event.approval.as_ref().is_some_and(|approval| approval.is_by_one_person());
    refuse_if(by_one, Code::NeedsSecondPerson)?;
    let pit_rules = pit.rules.as_ref().map(|published| &published.rules).ok_or(Code::NoRules);
    // For the types that are checked under the round's own rules.
    let table = || pit_rules.and_then(|_| Table::open_to(event.kind, pit, round));
    match &event.body {
        Body::ControlsPublished(_) => Ok(()),
        Body::RulesPublished(new) => new_rules(pit, new),
        Body::JackpotAdjusted { meter, reserve } => {
            let Bounds { seed, ceiling } = Bounds::of(pit_rules?);
            let after = pit.jackpot.adjusted(*meter, *reserve);
            let allowed = scaled(seed)..=ceiling.map_or(i128::MAX, scaled);
            refuse_if(!allowed.contains(&after.meter) || after.reserve < 0, Code::JackpotOutOfRange)
        }
        Body::HoldResolved { player, hold, amount, .. } => {
            pit_rules?;
            let hold = round.holds.get(&Fingerprint::of_ids([hold])).filter(|hold| {
                hold.player == player.fingerprint() && !hold.resolved && hold.withheld != 0
            });
            refuse_if(hold.ok_or(Code::NotHeld)?.withheld != i128::from(*amount), Code::BadAmount)
        }
        Body::RoundOpened(opening) => {
            pit_rules?;
            refuse_if(round.status != Status::Unopened, Code::RoundExists)?;
            let is_unknown = pit.controls().is_some_and(|it| !it.lists_table(opening.table));
            refuse_if(is_unknown, Code::UnknownTable)
        }
        Body::BettingClosed => refuse_if(table()?.round.betting_closed, Code::TooLate),
        Body::BetPlaced(wager) => table()?.wager(wager),
        Body::DecisionMade { player, bet, action, .. } => {
            table()?.window(round.players.get(&player.fingerprint()), *bet)?;
            let wrong = if *bet == Bet::Flop { Choice::Check } else { Choice::Fold };
            refuse_if(*action == wrong, Code::NotAllowed)
        }
        Body::CardsDealt(deal) => table()?.deal(deal.place),
        Body::RoundClosed { deals } => table()?.close(deals.as_deref()),
        Body::RoundVoided => table().map(|_| ()),
        Body::CardsCorrected { changes } => table()?.correction(changes),
        Body::PlayerAdjusted { player, currency, .. } => {
            let table = table()?;
            if round.players.get(&player.fingerprint()).is_none() {
                table.listed(*player)?;
            }
            table.currency(currency).map(|_| ())
        }
    }
}

/// Whether this bet would be accepted now, for the right amount.
pub fn may_bet(pit: &Pit, round: &Round, player: &Player, bet: Bet) -> bool {
    let table = Table::open_to(EventType::BetPlaced, pit, round);
    table.and_then(|table| table.offer(Some(player), bet)).is_ok()
}

fn new_rules(pit: &Pit, new: &Rules) -> Checked {
    let other_base =
        pit.rules.as_ref().is_some_and(|it| it.rules.base_currency != new.base_currency);
    let other_decimals = new.currencies.iter().any(|(code, currency)| {
        pit.decimals.get(code).is_some_and(|&decimals| decimals != currency.decimals)
    });
    refuse_if(other_base || other_decimals, Code::CurrencyChanged)
}

/// A round that has opened, with its own rules.
struct Table<'a> {
    pit: &'a Pit,
    round: &'a Round,
    layout: &'a Layout,
    rules: &'a Rules,
}

impl<'a> Table<'a> {
    fn open_to(kind: EventType, pit: &'a Pit, round: &'a Round) -> Result<Self, Code> {
        use EventType::{CardsCorrected, PlayerAdjusted, RoundVoided};
        let rules = &round.rules.as_ref().ok_or(Code::UnknownRound)?.rules;
        let amends = matches!(kind, RoundVoided | CardsCorrected | PlayerAdjusted);
        refuse_if(round.status == Status::Voided && kind != PlayerAdjusted, Code::RoundVoided)?;
        refuse_if(round.status == Status::Closed && !amends, Code::RoundClosed)?;
        Ok(Self { pit, round, layout: &round.layout, rules })
    }

    fn listed(&self, player: PlayerId) -> Checked {
        let is_unknown = self.pit.controls().is_some_and(|it| !it.lists_operator(player.operator));
        refuse_if(is_unknown, Code::UnknownOperator)
    }

    fn currency(&self, code: &str) -> Result<&'a Currency, Code> {
        self.rules.currencies.get(code).ok_or(Code::BadCurrency)
    }

    fn within(&self, wager: &Wager, least: i64, most: i64) -> Checked {
        let currency = self.currency(&wager.currency)?;
        let amount = Some(i128::from(wager.amount));
        let allowed = currency.convert(least.into())..=currency.convert(most.into());
        refuse_if(!allowed.contains(&amount), Code::BadAmount)
    }

    fn wager(&self, wager: &Wager) -> Checked {
        let limits = self.rules.limits_at(self.round.table.as_deref().unwrap_or_default());
        let player = self.round.players.get(&wager.player.fingerprint());
        if wager.bet == Bet::Ante && player.is_none() {
            self.new_player(wager)?;
            return self.within(wager, limits.ante_min, limits.ante_max);
        }
        let player = self.offer(player, wager.bet)?;
        refuse_if(*wager.currency != player.payee.currency, Code::BadCurrency)?;
        let (ante, stake) = (player.stake(Bet::Ante).unwrap_or(0), self.rules.progressive.stake);
        match wager.bet {
            Bet::Bonus => self.within(wager, limits.bonus_min, limits.bonus_max),
            Bet::Progressive => self.within(wager, stake, stake),
            Bet::Flop => refuse_if(wager.amount != 2 * ante, Code::BadAmount),
            Bet::Ante | Bet::Turn | Bet::River => refuse_if(wager.amount != ante, Code::BadAmount),
        }
    }

    fn new_player(&self, ante: &Wager) -> Checked {
        refuse_if(self.round.betting_closed, Code::TooLate)?;
        self.listed(ante.player)?;
        let seat = ante.seat.filter(|&seat| self.rules.has_seat(seat)).ok_or(Code::BadSeat)?;
        refuse_if(self.layout.is_occupied(seat) && !self.rules.shared_seats, Code::SeatTaken)?;
        refuse_if(self.round.players.len() >= MOST_PLAYERS, Code::RoundFull)
    }

    /// The player, if they may now make this bet.
    fn offer<'p>(&self, player: Option<&'p Player>, bet: Bet) -> Result<&'p Player, Code> {
        let player = self.window(player, bet)?;
        let is_shut = self.pit.controls().is_some_and(|controls| !controls.progressive_open);
        refuse_if(bet == Bet::Progressive && is_shut, Code::NotAllowed).map(|()| player)
    }

    /// The player, if they may now make or decline this bet.
    fn window<'p>(&self, player: Option<&'p Player>, bet: Bet) -> Result<&'p Player, Code> {
        let player = player.ok_or(Code::NoAnte)?;
        let between = |opens, closes| (self.layout.has(opens), self.layout.has(closes));
        let (has_opened, has_closed) = match bet {
            Bet::Ante | Bet::Bonus | Bet::Progressive => (true, self.round.betting_closed),
            Bet::Flop => between(player.place(), Place::Flop),
            Bet::Turn => between(Place::Flop, Place::Turn),
            Bet::River => between(Place::Turn, Place::River),
        };
        refuse_if(!has_opened, Code::TooEarly)?;
        refuse_if(has_closed, Code::TooLate)?;
        refuse_if(player.folded, Code::PlayerFolded)?;
        refuse_if(player.chosen[bet as usize], Code::AlreadyPlaced).map(|()| player)
    }

    fn deal(&self, place: Place) -> Checked {
        let has = |place| self.layout.has(place);
        refuse_if(has(place), Code::AlreadyDealt)?;
        let is_due = match place {
            Place::Flop => self.layout.occupied_seats().all(|seat| has(Place::Seat(seat))),
            Place::Turn => has(Place::Flop),
            Place::River => has(Place::Turn),
            Place::Seat(_) | Place::Dealer => true,
        };
        refuse_if(!self.round.betting_closed || !is_due, Code::TooEarly)?;
        refuse_if(matches!(place, Place::Seat(_)) && has(Place::Flop), Code::TooLate)?;
        refuse_if(self.is_no_seat(place), Code::BadSeat)
    }

    fn is_no_seat(&self, place: Place) -> bool {
        matches!(place, Place::Seat(seat) if !self.rules.has_seat(seat))
    }

    fn close(&self, deals: Option<&[Deal]>) -> Checked {
        let lacks = |place| !self.layout.has(place) && self.round.close_needs(place);
        refuse_if(lacks(Place::River) || lacks(Place::Dealer), Code::CardsMissing)?;
        if let Some(deals) = deals {
            let sorted = |cards: &[Card]| {
                let mut bits: Vec<u64> = cards.iter().map(|card| card.bit()).collect();
                bits.sort_unstable();
                bits
            };
            let agrees = |deal: &Deal| {
                self.layout.cards(deal.place).map(sorted) == Some(sorted(&deal.cards))
            };
            let are_same = deals.len() == self.layout.deals.len() && deals.iter().all(agrees);
            refuse_if(!are_same, Code::CardsDiffer)?;
        }
        refuse_if(self.layout.seen_twice() != 0, Code::DuplicateCard)
    }

    fn correction(&self, changes: &[Deal]) -> Checked {
        refuse_if(changes.iter().any(|change| self.is_no_seat(change.place)), Code::BadSeat)?;
        refuse_if(changes.iter().any(|change| !self.layout.has(change.place)), Code::NotDealt)?;
        let mut after = self.layout.clone();
        after.lay(changes);
        refuse_if(
            self.round.status == Status::Closed && after.seen_twice() != 0,
            Code::DuplicateCard,
        )
    }
}

impl Round {
    /// Whether a close needs the cards of the dealer, or of a part of the board.
    pub fn close_needs(&self, place: Place) -> bool {
        let survives_fold = self.rules.as_ref().is_some_and(|it| it.rules.bonus.survives_fold);
        self.players.values().any(|player| match place {
            _ if !player.folded => true,
            Place::Dealer => survives_fold && player.stake(Bet::Bonus).is_some(),
            _ => player.stake(Bet::Progressive).is_some(),
        })
    }
}
