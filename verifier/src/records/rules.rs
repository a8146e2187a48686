use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields::{self, Fields};
use super::values::{self, amount, flag, integer, word};
use super::{Currency, Read, require};
use crate::json::Json;
use crate::words::words;

pub const BASIS_POINTS: i64 = 10_000;
const LARGEST_CONVERTED: i128 = 500_000_000_000;

words! {
    /// The kinds of hand, weakest first. The last is only a line of pay table P1.
    Hand {
        HighCard = "high_card",
        Pair = "pair",
        TwoPair = "two_pair",
        ThreeOfAKind = "three_of_a_kind",
        Straight = "straight",
        Flush = "flush",
        FullHouse = "full_house",
        FourOfAKind = "four_of_a_kind",
        StraightFlush = "straight_flush",
        RoyalFlush = "royal_flush",
        RoyalFlushOnFlop = "royal_flush_on_flop",
    }
}

words! {
    BonusLine {
        AcesAndDealersAces = "aa_and_dealer_aa",
        Aces = "aa",
        AceKingSuited = "ak_suited",
        AceFaceSuited = "aq_aj_suited",
        AceKingOffsuit = "ak_offsuit",
        HighPair = "kk_qq_jj",
        AceFaceOffsuit = "aq_aj_offsuit",
        LowPair = "tt_to_22",
    }
}

words! {
    Tie {
        Push = "push",
        PlayerWins = "player_wins",
    }
}

words! {
    NoFunds {
        Check = "check",
        Fold = "fold",
    }
}

/// Amounts are in minor units of the base currency.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rules {
    pub seats: i64,
    pub shared_seats: bool,
    pub base_currency: String,
    pub currencies: BTreeMap<String, Currency>,
    pub limits: Limits,
    pub table_limits: BTreeMap<String, Limits>,
    pub ante_pays_from: Hand,
    pub tie: Tie,
    pub no_funds_at_river: NoFunds,
    pub bonus: Bonus,
    pub progressive: Progressive,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Limits {
    pub ante_min: i64,
    pub ante_max: i64,
    pub bonus_min: i64,
    pub bonus_max: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bonus {
    pub survives_fold: bool,
    pub pays: BTreeMap<BonusLine, i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Progressive {
    pub stake: i64,
    pub stake_returned: bool,
    pub seed: i64,
    pub ceiling: Option<i64>,
    pub meter_bp: i64,
    pub reserve_bp: i64,
    pub p1_bp: BTreeMap<Hand, i64>,
    pub p2: BTreeMap<Hand, i64>,
    pub p3: BTreeMap<Hand, i64>,
}

impl Rules {
    pub fn limits_at(&self, table: &str) -> &Limits {
        self.table_limits.get(table).unwrap_or(&self.limits)
    }

    pub fn has_seat(&self, seat: i64) -> bool {
        (1..=self.seats).contains(&seat)
    }

    pub fn base_decimals(&self) -> u8 {
        self.currencies.get(&self.base_currency).map_or(0, |base| base.decimals)
    }

    pub(super) fn read(value: &Json) -> Read<Self> {
        let rules = fields::object(value, Self::read_fields)?;
        rules.check_conversions().map(|()| rules)
    }

    fn read_fields(fields: &mut Fields) -> Read<Self> {
        let base_currency = fields.required("base_currency", values::currency)?.into_owned();
        let limits = |value| fields::object(value, Limits::read);
        let by_table = |value| fields::map(value, values::owned_id, limits);
        Ok(Self {
            seats: fields.required("seats", |value| integer(value, 1..=9))?,
            shared_seats: fields.required("shared_seats", flag)?,
            currencies: fields
                .required("currencies", |it| Currency::read_all(it, &base_currency))?,
            base_currency,
            limits: fields.required("limits", limits)?,
            table_limits: fields.required("table_limits", by_table)?,
            ante_pays_from: fields.required("ante_pays_from", hand)?,
            tie: fields.required("tie", word)?,
            no_funds_at_river: fields.required("no_funds_at_river", word)?,
            bonus: fields.required("bonus", |value| fields::object(value, Bonus::read))?,
            progressive: fields
                .required("progressive", |it| fields::object(it, Progressive::read))?,
        })
    }

    /// Conversion keeps order, so the least and the greatest amount speak for all.
    fn check_conversions(&self) -> Read<()> {
        let Progressive { stake, seed, ceiling, p2, p3, .. } = &self.progressive;
        let mut amounts = vec![*stake, *seed];
        amounts.extend(ceiling.iter().chain(p2.values()).chain(p3.values()));
        for limits in self.table_limits.values().chain([&self.limits]) {
            amounts.extend([limits.ante_min, limits.ante_max, limits.bonus_min, limits.bonus_max]);
        }
        let extremes = [amounts.iter().min(), amounts.iter().max()];
        let fits = self.currencies.values().all(|currency| {
            extremes.into_iter().flatten().all(|&amount| {
                matches!(currency.convert(amount.into()), Some(1..=LARGEST_CONVERTED))
            })
        });
        require(fits, "an amount converts to less than 1, or more than 500,000,000,000")
    }
}

impl Limits {
    fn read(fields: &mut Fields) -> Read<Self> {
        let limits = Self {
            ante_min: fields.required("ante_min", amount)?,
            ante_max: fields.required("ante_max", amount)?,
            bonus_min: fields.required("bonus_min", amount)?,
            bonus_max: fields.required("bonus_max", amount)?,
        };
        let in_order = limits.ante_min <= limits.ante_max && limits.bonus_min <= limits.bonus_max;
        require(in_order, "a minimum is above its maximum").map(|()| limits)
    }
}

impl Bonus {
    fn read(fields: &mut Fields) -> Read<Self> {
        let odds = |value| integer(value, 1..=5000);
        Ok(Self {
            survives_fold: fields.required("survives_fold", flag)?,
            pays: fields.required("pays", |value| fields::map(value, word, odds))?,
        })
    }
}

impl Progressive {
    fn read(fields: &mut Fields) -> Read<Self> {
        let part = |value| integer(value, 0..=BASIS_POINTS);
        let share = |value| integer(value, 1..=BASIS_POINTS);
        let prizes = |value| fields::map(value, hand, amount);
        let it = Self {
            stake: fields.required("stake", amount)?,
            stake_returned: fields.required("stake_returned", flag)?,
            seed: fields.required("seed", amount)?,
            ceiling: fields.optional("ceiling", amount)?,
            meter_bp: fields.required("meter_bp", part)?,
            reserve_bp: fields.required("reserve_bp", part)?,
            p1_bp: fields.required("p1_bp", |value| fields::map(value, word, share))?,
            p2: fields.required("p2", prizes)?,
            p3: fields.required("p3", prizes)?,
        };
        require(it.meter_bp + it.reserve_bp <= BASIS_POINTS, "the parts exceed the stake")?;
        require(it.ceiling.is_none_or(|top| top >= it.seed), "the ceiling is below the seed")?;
        let rises = it.p1_bp.values().is_sorted_by(|weaker, stronger| weaker < stronger);
        require(rises, "p1_bp: a better hand must win more").map(|()| it)
    }
}

fn hand(value: &Json) -> Read<Hand> {
    let hand = word(value)?;
    require(hand != Hand::RoyalFlushOnFlop, "is only a line of p1_bp").map(|()| hand)
}
