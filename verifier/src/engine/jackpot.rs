//! The jackpot's five figures.
//!
//! Figures are [checked](Jackpot::checked) wherever they come in or grow. The limit leaves room for
//! all the arithmetic between two checks, so nothing can overflow.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use super::Undecidable;
use crate::records::Rules;

/// A figure's units in one minor unit.
pub(super) const SCALE: i128 = 10_000;
const LARGEST: u128 = 10_u128.pow(32);

/// Ten-thousandths of a minor unit of the base currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Figure(pub i128);

impl Figure {
    /// Reads a figure as entries write it. One that is past 128 bits gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, places) = text.split_once('.').filter(|(_, places)| places.len() == 4)?;
        format!("{whole}{places}").parse().ok().map(Self)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(formatter, "{sign}{}.{:04}", size / SCALE as u128, size % SCALE as u128)
    }
}

/// The least and the most that the meter may hold, in minor units.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Bounds {
    pub seed: i64,
    pub ceiling: Option<i64>,
}

impl Bounds {
    pub fn of(rules: &Rules) -> Self {
        Self { seed: rules.progressive.seed, ceiling: rules.progressive.ceiling }
    }
}

/// Each is the number of a [`Figure`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jackpot {
    pub meter: i128,
    pub reserve: i128,
    pub contributed: i128,
    pub house: i128,
    pub awarded: i128,
}

pub(super) fn scaled(minor_units: i64) -> i128 {
    i128::from(minor_units) * SCALE
}

impl Jackpot {
    pub const NAMES: [&str; 5] = ["meter", "reserve", "contributed", "house", "awarded"];

    /// In the order of [`Self::NAMES`].
    pub fn figures(self) -> [i128; 5] {
        [self.meter, self.reserve, self.contributed, self.house, self.awarded]
    }

    pub fn from_figures([meter, reserve, contributed, house, awarded]: [i128; 5]) -> Self {
        Self { meter, reserve, contributed, house, awarded }
    }

    pub fn checked(self) -> Result<Self, Undecidable> {
        if self.figures().iter().any(|figure| figure.unsigned_abs() > LARGEST) {
            Err(Undecidable::Overflow)
        } else if self.contributed + self.house != self.awarded + self.meter + self.reserve {
            Err(Undecidable::Unbalanced)
        } else {
            Ok(self)
        }
    }

    pub(super) fn adjusted(self, meter: i64, reserve: i64) -> Self {
        let (meter, reserve) = (scaled(meter), scaled(reserve));
        self + Self { meter, reserve, house: meter + reserve, ..Self::default() }
    }

    pub(super) fn fund(&mut self, sum: i128) {
        let from_reserve = sum.min(self.reserve);
        self.meter += sum;
        self.reserve -= from_reserve;
        self.house += sum - from_reserve;
    }

    pub(super) fn levelled(mut self, bounds: Bounds) -> Self {
        if let Some(ceiling) = bounds.ceiling.map(scaled).filter(|&ceiling| self.meter > ceiling) {
            self.reserve += self.meter - ceiling;
            self.meter = ceiling;
        }
        if self.reserve < 0 {
            self.house -= self.reserve;
            self.reserve = 0;
        }
        if self.meter < scaled(bounds.seed) {
            self.fund(scaled(bounds.seed) - self.meter);
        }
        self
    }

    fn combined(self, other: Self, combine: impl Fn(i128, i128) -> i128) -> Self {
        let (ours, theirs) = (self.figures(), other.figures());
        Self::from_figures(std::array::from_fn(|figure| combine(ours[figure], theirs[figure])))
    }
}

impl Add for Jackpot {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combined(other, i128::add)
    }
}

impl Sub for Jackpot {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, i128::sub)
    }
}
