//! Tools such as `jq` write JSON anew, which breaks hashes though nobody has tampered.

use memchr::memmem;

use crate::entries::{START, body_of};
use crate::findings::Finding;
use crate::json::{Dialect, Json};

const MARKS: [&str; 5] = ["v", "pit", "seq", "kind", "hash"];

pub fn finding() -> Finding {
    Finding::incomplete(
        "A JSON tool has written these entries anew, so their hashes cannot be checked. Use the \
         export exactly as it was made.",
    )
}

/// The entry as it was before a tool respelt it, if one seems to have.
pub fn undo(
    record: &[u8],
    is_rightly_hashed: impl Fn(&Json, &[u8]) -> bool,
) -> Result<Option<Vec<u8>>, Finding> {
    let looks_respelt = !record.starts_with(START)
        || !record[body_of(record).len()..].starts_with(br#","hash":""#)
        || [br"\u", br"\/"].iter().any(|escape| memmem::find(record, *escape).is_some());
    let text = str::from_utf8(record).ok().filter(|_| looks_respelt);
    let Some(json) = text.and_then(|text| Json::parse(text, Dialect::UNIQUE).ok()) else {
        return Ok(None);
    };
    let names = json.members().into_iter().flatten().map(|(name, _)| &**name);
    let marks: Vec<&str> = names.filter(|name| MARKS.contains(name)).collect();
    if marks.len() < MARKS.len() || is_rightly_hashed(&json, record) {
        return Ok(None);
    }
    if marks != MARKS {
        return Err(finding());
    }
    let mut restored = Vec::new();
    json.write(&mut restored);
    if restored == record {
        Ok(None)
    } else if !is_rightly_hashed(&json, &restored) && json.any(&may_be_rounded) {
        Err(finding())
    } else {
        Ok(Some(restored))
    }
}

fn may_be_rounded(value: &Json) -> bool {
    let is_long = |text: &str| {
        let digits = text.strip_prefix('-').unwrap_or(text);
        digits.len() >= 16 && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    match value {
        Json::Number(_) => value.integer_text().is_none_or(is_long),
        _ => value.string().is_some_and(is_long),
    }
}
