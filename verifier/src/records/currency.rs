use std::collections::BTreeMap;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use super::fields::{self, Fields};
use super::{Malformed, Read, require, values};
use crate::json::Json;

/// So that sums of a few converted amounts cannot overflow.
const LARGEST: i128 = i128::MAX / 64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Currency {
    pub decimals: u8,
    /// As it was written, which is how it counts as content.
    pub multiplier: String,
    /// This many of its minor units are worth `denominator` of the base currency's.
    numerator: BigUint,
    denominator: BigUint,
}

impl Currency {
    /// An amount of the base currency in this one, exactly, and rounded half up. It is `None` for
    /// a negative amount, and for a result that is past 121 bits.
    pub fn convert(&self, amount: i128) -> Option<i128> {
        let small = || {
            let numerator = u64::try_from(&self.numerator).ok()?;
            let denominator = u64::try_from(&self.denominator).ok()?;
            let product = u64::try_from(amount).ok()?.checked_mul(numerator)?;
            Some(i128::from(product.checked_add(denominator / 2)? / denominator))
        };
        small().or_else(|| {
            let product = BigUint::try_from(amount).ok()? * &self.numerator;
            let rounded = (product + &self.denominator / 2_u8) / &self.denominator;
            i128::try_from(rounded).ok().filter(|&converted| converted <= LARGEST)
        })
    }

    pub(super) fn read_all(value: &Json, base: &str) -> Read<BTreeMap<String, Self>> {
        let code = |value: &Json| Ok(values::currency(value)?.into_owned());
        let mut all = fields::map(value, code, |value| fields::object(value, Self::read))?;
        let base = all.get(base).ok_or_else(|| Malformed::because("lacks the base currency"))?;
        require(base.numerator == base.denominator, "the base currency's multiplier is not 1")?;
        let base_decimals = base.decimals;
        for currency in all.values_mut() {
            match currency.decimals.checked_sub(base_decimals) {
                Some(more) => currency.numerator *= ten_to(more.into()),
                None => currency.denominator *= ten_to((base_decimals - currency.decimals).into()),
            }
        }
        Ok(all)
    }

    /// Its rate is still that of whole units.
    fn read(fields: &mut Fields) -> Read<Self> {
        let decimals = fields.required("decimals", |value| values::integer(value, 0..=30))? as u8;
        let multiplier = fields.required("multiplier", values::string)?;
        let is_digits = |part: &str| {
            (1..=40).contains(&part.len()) && part.bytes().all(|it| it.is_ascii_digit())
        };
        let numerator = multiplier
            .splitn(2, '.')
            .all(is_digits)
            .then(|| multiplier.replace('.', "").parse().ok())
            .flatten()
            .ok_or_else(|| Malformed::because("multiplier: should be a decimal number"))?;
        let places = multiplier.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let denominator = ten_to(places as u32);
        Ok(Self { decimals, multiplier: multiplier.to_owned(), numerator, denominator })
    }
}

fn ten_to(power: u32) -> BigUint {
    BigUint::from(10_u8).pow(power)
}
