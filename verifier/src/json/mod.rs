//! JSON as it was written: members in their order, repeated names, and numbers as their text.
//! A stock value type forgets all three, and the specification depends on each.

mod parse;
mod write;

use std::borrow::Cow;

pub use parse::{Dialect, SyntaxError};
pub use write::escape;

#[derive(Debug, Clone, PartialEq)]
pub enum Json<'a> {
    Null,
    Flag(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

impl<'a> Json<'a> {
    /// An object's member. Of two with one name, the later counts.
    pub fn get(&self, name: &str) -> Option<&Json<'a>> {
        self.members()?.iter().rfind(|(other, _)| other == name).map(|(_, value)| value)
    }

    pub fn members(&self) -> Option<&[Member<'a>]> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    pub fn items(&self) -> Option<&[Json<'a>]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn string(&self) -> Option<&str> {
        if let Self::String(string) = self { Some(string) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The decimal text of an integer of any size, which has no fraction and no exponent.
    pub fn integer_text(&self) -> Option<&'a str> {
        let Self::Number(text) = *self else { return None };
        let digits = text.strip_prefix('-').unwrap_or(text);
        let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
        is_integer.then_some(if digits == "0" { digits } else { text })
    }

    /// An integer, if it fits in `T`.
    pub fn integer<T: std::str::FromStr>(&self) -> Option<T> {
        self.integer_text()?.parse().ok()
    }

    /// Whether this value, or one at any depth within it, passes the test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(items) => items.iter().any(|item| item.any(test)),
                Self::Object(members) => members.iter().any(|(_, value)| value.any(test)),
                _ => false,
            }
    }

    /// Orders the members of every object as RFC 8785 does.
    pub fn sort(&mut self) {
        match self {
            Self::Array(items) => items.iter_mut().for_each(Self::sort),
            Self::Object(members) => {
                members
                    .sort_by(|(one, _), (other, _)| one.encode_utf16().cmp(other.encode_utf16()));
                members.iter_mut().for_each(|(_, value)| value.sort());
            }
            _ => {}
        }
    }
}
