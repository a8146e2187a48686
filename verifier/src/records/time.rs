use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, Timelike};
use serde::Serialize;
use unicode_general_category::{GeneralCategory, get_general_category};

use super::{Malformed, Read};
use crate::json::Json;

const MICROSECONDS: i64 = 1_000_000;
/// The years 2000 to 2199, in seconds.
const ALLOWED: std::ops::Range<i64> = 946_684_800..7_258_118_400;

/// An instant, in microseconds since 1970. It is shown in UTC, as entries write it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Time(pub i64);

impl Time {
    /// Reads a time that an event may have.
    pub fn parse(text: &str) -> Option<Self> {
        let (start, rest) = text.split_at_checked(17)?;
        let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, b'T' | b't' | b' ', ref clock @ ..] =
            start.as_bytes()
        else {
            return None;
        };
        let &[h1, h2, b':', n1, n2, b':'] = clock else { return None };
        let (seconds, east) = split_zone(rest)?;
        let minute = pair(n1, n2)?;
        let (second, microsecond) = match seconds.strip_prefix("60") {
            Some(more) => (minute == 59 && may_follow_60(more)).then_some((59, 999_999))?,
            None => split_seconds(seconds.as_bytes())?,
        };
        let year = pair(c1, c2)? * 100 + pair(y1, y2)?;
        let date = NaiveDate::from_ymd_opt(year as i32, pair(m1, m2)?, pair(d1, d2)?)?;
        let utc = date.and_hms_opt(pair(h1, h2)?, minute, second)?.and_utc().timestamp() - east;
        ALLOWED.contains(&utc).then(|| Self(utc * MICROSECONDS + microsecond))
    }

    pub(super) fn read(value: &Json) -> Read<Self> {
        let time = value.string().and_then(Self::parse);
        time.ok_or_else(|| Malformed::because("should be a time of RFC 3339, from 2000 to 2199"))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let time = DateTime::from_timestamp_micros(self.0).unwrap_or_default().naive_utc();
        let (year, month, day) = (time.year(), time.month(), time.day());
        let (hour, minute, second) = (time.hour(), time.minute(), time.second());
        write!(formatter, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        write!(formatter, ".{:06}Z", time.nanosecond() / 1000)
    }
}

fn pair(tens: u8, units: u8) -> Option<u32> {
    Some(char::from(tens).to_digit(10)? * 10 + char::from(units).to_digit(10)?)
}

/// What precedes the zone, and how many seconds the zone is east of UTC.
fn split_zone(text: &str) -> Option<(&str, i64)> {
    if let Some(seconds) = text.strip_suffix(['Z', 'z']) {
        return Some((seconds, 0));
    }
    let (seconds, zone) = text.split_at_checked(text.len().checked_sub(6)?)?;
    let &[sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] = zone.as_bytes() else { return None };
    let (hours, minutes) = (pair(h1, h2)?, pair(m1, m2)?);
    let offset = i64::from(hours * 3600 + minutes * 60);
    (hours <= 23 && minutes <= 59).then_some((seconds, if sign == b'+' { offset } else { -offset }))
}

fn split_seconds(text: &[u8]) -> Option<(u32, i64)> {
    match *text {
        [tens, units] => Some((pair(tens, units)?, 0)),
        [tens, units, b'.', ref digits @ ..]
            if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) =>
        {
            let digit = |place| digits.get(place).map_or(0, |digit: &u8| i64::from(digit - b'0'));
            Some((pair(tens, units)?, (0..6).fold(0, |sum, place| sum * 10 + digit(place))))
        }
        _ => None,
    }
}

fn may_follow_60(more: &str) -> bool {
    let is_digit = |character| get_general_category(character) == GeneralCategory::DecimalNumber;
    match more.strip_prefix('.') {
        Some(fraction) => !fraction.is_empty() && fraction.chars().all(is_digit),
        None => more.bytes().all(|byte| byte.is_ascii_digit()),
    }
}
