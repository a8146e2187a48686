//! The simple forms of a record's values, and the Unicode rules that they use.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::{Malformed, Read, require};
use crate::json::Json;
use crate::words::Word;

const LARGEST_NUMBER: i64 = 1_000_000_000_000;
/// The largest integer that every reader of JSON holds exactly.
pub(super) const LARGEST_EXACT: i64 = (1 << 53) - 1;

pub fn is_white_space(character: char) -> bool {
    character.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&character)
}

pub fn is_id(text: &str) -> bool {
    let is_plain = text.len() <= 128 && text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    !text.is_empty()
        && (is_plain || (text.chars().count() <= 128 && !text.chars().any(char::is_control)))
}

pub fn is_pit(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    (1..=64).contains(&text.len()) && text.bytes().all(is_allowed)
}

/// The form of an origin, and of the name of a key in an event.
pub fn is_name(text: &str) -> bool {
    is_id(text) && !text.chars().any(|character| character == '+' || is_white_space(character))
}

pub fn fold_case(text: &str) -> String {
    caseless::default_case_fold_str(text)
}

fn string_or_integer<'a>(value: &'a Json) -> Option<&'a str> {
    value.string().or_else(|| value.integer_text())
}

fn should_be<T>(found: Option<T>, form: &str) -> Read<T> {
    found.ok_or_else(|| Malformed::because(format!("should be {form}")))
}

pub(super) fn id<'a>(value: &'a Json) -> Read<&'a str> {
    should_be(string_or_integer(value).filter(|text| is_id(text)), "an id")
}

pub(super) fn owned_id(value: &Json) -> Read<String> {
    id(value).map(str::to_owned)
}

pub(super) fn pit<'a>(value: &'a Json) -> Read<&'a str> {
    should_be(string_or_integer(value).filter(|text| is_pit(text)), "a pit's name")
}

pub(super) fn name<'a>(value: &'a Json) -> Read<&'a str> {
    should_be(value.string().filter(|text| is_name(text)), "a name with no space or plus sign")
}

pub(super) fn currency<'a>(value: &'a Json) -> Read<Cow<'a, str>> {
    let code = id(value)?;
    let is_upper = code.bytes().all(|byte| byte.is_ascii_uppercase());
    Ok(if is_upper { code.into() } else { code.to_uppercase().into() })
}

pub(super) fn string<'a>(value: &'a Json) -> Read<&'a str> {
    should_be(value.string(), "a string")
}

pub(super) fn text<'a>(value: &'a Json) -> Read<&'a str> {
    let text = string(value)?;
    require(text.chars().count() <= 2000, "is over 2,000 characters")?;
    Ok(text)
}

pub(super) fn flag(value: &Json) -> Read<bool> {
    should_be(if let Json::Flag(flag) = *value { Some(flag) } else { None }, "true or false")
}

pub(super) fn word<W: Word>(value: &Json) -> Read<W> {
    should_be(value.string().and_then(W::from_word), "one of the words that are defined for it")
}

pub(super) fn integer(value: &Json, range: RangeInclusive<i64>) -> Read<i64> {
    value.integer().filter(|integer| range.contains(integer)).ok_or_else(|| {
        Malformed::because(format!(
            "should be an integer from {} to {}",
            range.start(),
            range.end()
        ))
    })
}

pub(super) fn number(value: &Json) -> Read<i64> {
    integer(value, -LARGEST_NUMBER..=LARGEST_NUMBER)
}

pub(super) fn amount(value: &Json) -> Read<i64> {
    integer(value, 1..=LARGEST_NUMBER)
}
