use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::entries::{START, skim};
use crate::json::{Dialect, Json};

static PIT: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""pit""#));
static ESCAPED_LETTER: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u00"));

/// The pit that a record will be found to have, if it is an entry at all. Its first `pit` will do,
/// unless it may have a later one that differs, which would count instead.
pub fn pit_of(record: &[u8]) -> Cow<'_, [u8]> {
    if let Some(pit) = skim::pit(record) {
        let member = &record[START.len() - br#""pit":"#.len()..START.len() + pit.len() + 2];
        let rest = &record[START.len()..];
        let repeats_it = |position: usize| rest[position..].starts_with(member);
        if ESCAPED_LETTER.find(rest).is_none() && PIT.find_iter(rest).all(repeats_it) {
            return pit.into();
        }
    }
    let text = String::from_utf8_lossy(record);
    let json = Json::parse(&text, Dialect::PLAIN).unwrap_or(Json::Null);
    json.get("pit").and_then(Json::string).unwrap_or_default().as_bytes().to_vec().into()
}
