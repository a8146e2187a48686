//! How each type of value is written in an entry.

use std::io::Write;

use uuid::Uuid;

use crate::engine::{Code, Figure, InstructionKind, Jackpot, Outcome, Prize, Ruling};
use crate::json::escape;
use crate::records::{Bet, EventType, Time};
use crate::words::Word;

pub trait Spelt {
    fn spell(&self, out: &mut Vec<u8>);
}

/// Appends `,"name":value` for each field. One that is marked `?` is an `Option`, and is left out
/// if that is `None`.
macro_rules! fields {
    ($out:ident;) => {};
    ($out:ident; $name:ident?: $value:expr $(, $($rest:tt)*)?) => {
        if let Some(value) = $value {
            fields!($out; $name: value);
        }
        fields!($out; $($($rest)*)?);
    };
    ($out:ident; $name:ident: $value:expr $(, $($rest:tt)*)?) => {
        $out.extend_from_slice(concat!(",\"", stringify!($name), "\":").as_bytes());
        $value.spell($out);
        fields!($out; $($($rest)*)?);
    };
}

pub(super) use fields;

/// Writes an object or an array, each of whose parts is appended with a comma before it.
pub fn enclose(out: &mut Vec<u8>, [open, close]: [u8; 2], parts: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    parts(out);
    match out.get_mut(start) {
        Some(first_comma) => *first_comma = open,
        None => out.push(open),
    }
    out.push(close);
}

pub fn object(out: &mut Vec<u8>, fields: impl FnOnce(&mut Vec<u8>)) {
    enclose(out, *b"{}", fields);
}

/// A field whose name is not known beforehand.
pub fn member(out: &mut Vec<u8>, name: &str, value: &(impl Spelt + ?Sized)) {
    out.push(b',');
    name.spell(out);
    out.push(b':');
    value.spell(out);
}

/// A string that is already escaped.
#[derive(Debug, Clone, Copy)]
pub struct Escaped<'a>(pub &'a [u8]);

impl Spelt for Escaped<'_> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        out.extend_from_slice(self.0);
        out.push(b'"');
    }
}

impl Spelt for str {
    fn spell(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        escape(self, out);
        out.push(b'"');
    }
}

impl<T: Spelt + ?Sized> Spelt for &T {
    fn spell(&self, out: &mut Vec<u8>) {
        (**self).spell(out);
    }
}

impl<T: Spelt> Spelt for Option<T> {
    #[inline]
    fn spell(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.spell(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

macro_rules! spelt {
    ($($type:ty),+ => |$value:ident, $out:ident| $body:expr) => {$(
        impl Spelt for $type {
            fn spell(&self, $out: &mut Vec<u8>) {
                let $value = *self;
                $body;
            }
        }
    )+};
}

spelt!(u8, u32, u64, i64 => |integer, out| {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes())
});
spelt!(i128 => |integer, out| match i64::try_from(integer) {
    Ok(small) => small.spell(out),
    Err(_) => out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes()),
});
spelt!(super::Kind, EventType, Ruling, Code, InstructionKind, Bet, Outcome => |word, out| {
    Escaped(word.word().as_bytes()).spell(out)
});
spelt!(Uuid => |id, out| {
    Escaped(id.hyphenated().encode_lower(&mut Uuid::encode_buffer()).as_bytes()).spell(out)
});
// Writing to memory cannot fail.
spelt!(Time, Figure, Prize => |value, out| write!(out, "\"{value}\"").unwrap_or_default());
spelt!(Jackpot => |jackpot, out| object(out, |out| {
    for (name, figure) in Jackpot::NAMES.into_iter().zip(jackpot.figures()) {
        member(out, name, &Figure(figure));
    }
}));
