//! Shortcuts to what an audit needs from an ordinary entry, without parsing all of it.
//!
//! Nothing here is trusted: an entry passes only if it is written again byte for byte. Whatever is
//! unusual gives `None`, and is then [read](super::read) in full.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::write::Escaped;
use super::{Arrival, Delivery, START};

static TEXT: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#","text":""#));

/// The pit that an entry names first.
pub fn pit(entry: &[u8]) -> Option<&[u8]> {
    let rest = entry.strip_prefix(START)?.strip_prefix(b"\"")?;
    let end = rest.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
    (rest[end] == b'"').then(|| &rest[..end])
}

/// From the body of a well-formed event's entry, if only quotes are escaped in its text: that text
/// as it stands, and how it came. `value` is replaced with the record's own bytes.
pub fn event<'a>(body: &'a [u8], value: &mut Vec<u8>) -> Option<(Escaped<'a>, Delivery<'a>)> {
    let (before, rest) = body.split_at(TEXT.find(body)?);
    // `caused` comes before the text, unless the entry has a warning or is of a malformed record.
    split_integer(before, br#","caused":"#)?;
    let (rest, arrival) = split_arrival(&rest[TEXT.needle().len()..])?;
    let text = rest.strip_suffix(b"\"")?;
    unescape_quotes(text, value)?;
    Some((Escaped(text), Delivery { arrival, ..Delivery::default() }))
}

fn split_arrival(body: &[u8]) -> Option<(&[u8], Option<Arrival>)> {
    if body.ends_with(b"\"") {
        return Some((body, None));
    }
    let (body, arrived_ms) = split_integer(body, br#","arrived_ms":"#)?;
    let (body, offset) = split_integer(body, br#","offset":"#)?;
    let (body, partition) = split_integer(body, br#","partition":"#)?;
    let partition = i32::try_from(partition).ok()?.cast_unsigned();
    Some((body, Some(Arrival { partition, offset, arrived_ms })))
}

/// Takes a last field, whose value is not negative, off a body.
fn split_integer<'a>(body: &'a [u8], name: &[u8]) -> Option<(&'a [u8], i64)> {
    let (rest, digits) = body.split_at(body.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    Some((rest.strip_suffix(name)?, str::from_utf8(digits).ok()?.parse().ok()?))
}

/// Both loops are free of branches, since an event has a quote in every few bytes.
fn unescape_quotes(text: &[u8], value: &mut Vec<u8>) -> Option<()> {
    let [b'{', following @ ..] = text else { return None };
    let is_ordinary = text.iter().zip(following).fold(true, |so_far, (&byte, &next)| {
        so_far & ((byte == b'\\') == (next == b'"')) & (next >= b' ')
    });
    if !is_ordinary || !text.ends_with(b"}") {
        return None;
    }
    value.resize(text.len(), 0);
    let (room, mut length) = (value.as_mut_slice(), 0_usize);
    for &byte in text {
        *room.get_mut(length)? = byte;
        length = length.wrapping_add(usize::from(byte != b'\\'));
    }
    value.truncate(length);
    Some(())
}
