//! Which bytes are an event, as `docs/reference/specification/records.md` says.

mod cards;
mod controls;
mod currency;
mod event;
mod fields;
mod parse;
mod rules;
mod signed;
mod time;
pub mod values;

use std::fmt;

pub use cards::{Card, Cards, Deal, Place};
pub use controls::{Controls, Officer};
pub use currency::Currency;
pub use event::*;
pub use rules::*;
pub use time::Time;

use crate::json::{Dialect, Json};

pub const LARGEST_RECORD: usize = 65_536;

/// Why a record is no event, for people.
#[derive(Debug, Clone)]
pub struct Malformed(pub String);

type Read<T> = Result<T, Malformed>;

impl Malformed {
    #[cold]
    fn because(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }

    #[cold]
    fn within(self, name: &str) -> Self {
        Self(format!("{name}: {}", self.0))
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn require(holds: bool, otherwise: &str) -> Read<()> {
    if holds { Ok(()) } else { Err(Malformed::because(otherwise)) }
}

/// A record's JSON, from which its event borrows.
#[derive(Debug)]
pub struct Record<'a>(pub Json<'a>);

impl<'a> Record<'a> {
    pub fn parse(value: &'a [u8]) -> Result<Self, Malformed> {
        require(value.len() <= LARGEST_RECORD, "it is over 64 KiB")?;
        let text = str::from_utf8(value).map_err(|_| Malformed::because("it is not UTF-8"))?;
        let json = Json::parse(text, Dialect::EVENT);
        json.map(Self).map_err(|error| Malformed::because(error.to_string()))
    }

    /// The event as engine 2 reads it, with its signatures checked. To engine 1 it is the same
    /// event, unless it is [signed](Event::signed), and then it is malformed.
    pub fn event(&self) -> Result<Event<'_>, Malformed> {
        fields::object(&self.0, |fields| parse::event(&self.0, fields))
    }
}

/// The pit that the body of a malformed record names.
pub fn pit_named_by(value: &[u8]) -> Option<String> {
    let json = Json::parse(str::from_utf8(value).ok()?, Dialect::LOOSE).ok()?;
    values::pit(json.get("pit")?).ok().map(str::to_owned)
}
