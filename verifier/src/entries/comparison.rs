//! Says where an entry differs from the one that was written again.

use std::collections::{BTreeMap, BTreeSet};

use super::Entry;
use super::shapes::bytes_in;
use crate::findings::{Difference, Finding};
use crate::json::{Dialect, Json, Member};

const ABSENT: Json = Json::String(std::borrow::Cow::Borrowed("(absent)"));
/// The fields for which null says no more than their absence.
pub(super) const OPTIONAL: [&str; 12] = [
    "controls",
    "warning",
    "base64",
    "length",
    "sha256",
    "key",
    "partition",
    "offset",
    "arrived_ms",
    "forwarded",
    "prize",
    "from_meter",
];

/// A `mismatch` for each field that differs, or else one for the spelling. So call it only if the
/// entry's body is not `recomputed`.
pub fn compare(recorded: &Entry, recomputed: &[u8]) -> Vec<Finding> {
    let text = format!("{}}}", String::from_utf8_lossy(recomputed));
    let mut differences = Vec::new();
    if let Ok(recomputed) = Json::parse(&text, Dialect::PLAIN) {
        collect("", Some(&recorded.fields), Some(&recomputed), &mut differences);
    }
    let mut findings: Vec<Finding> = differences
        .into_iter()
        .map(|it| {
            Finding::mismatch(format!("Its {} is not what the rules give.", it.field)).with(it)
        })
        .collect();
    if findings.is_empty() {
        findings.push(Finding::mismatch("Its fields are not spelt or ordered as entries' are."));
    }
    findings.into_iter().map(|finding| finding.at(recorded.pit(), recorded.seq)).collect()
}

/// A forger can give a genesis so many `topic_ids` that looking through them for each would hang.
fn by_name<'m, 'a>(members: &'m [Member<'a>]) -> BTreeMap<&'m str, &'m Json<'a>> {
    members.iter().map(|(name, value)| (&**name, value)).collect()
}

fn collect(
    path: &str,
    recorded: Option<&Json>,
    recomputed: Option<&Json>,
    all: &mut Vec<Difference>,
) {
    match (recorded, recomputed) {
        (Some(Json::Object(theirs)), Some(Json::Object(ours))) => {
            let (one, other, mut seen) = (by_name(theirs), by_name(ours), BTreeSet::new());
            for (name, _) in ours.iter().chain(theirs).filter(|(name, _)| seen.insert(&**name)) {
                let dot = if path.is_empty() { "" } else { "." };
                let (recorded, recomputed) = (one.get(&**name), other.get(&**name));
                let recorded = recorded.filter(|it| !it.is_null() || !OPTIONAL.contains(&&**name));
                collect(&format!("{path}{dot}{name}"), recorded.copied(), recomputed.copied(), all);
            }
        }
        (Some(Json::Array(theirs)), Some(Json::Array(ours))) => {
            for at in 0..ours.len().max(theirs.len()) {
                collect(&format!("{path}[{at}]"), theirs.get(at), ours.get(at), all);
            }
        }
        (Some(theirs), Some(ours)) if path == "base64" && bytes_in(theirs) == bytes_in(ours) => {}
        _ if recorded.map(Json::to_string) == recomputed.map(Json::to_string) => {}
        _ => all.push(Difference::new(
            path,
            recorded.unwrap_or(&ABSENT),
            recomputed.unwrap_or(&ABSENT),
        )),
    }
}
