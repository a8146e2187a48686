//! The spelling of an entry that cannot be written again from its event, as in evidence.

use super::comparison::OPTIONAL;
use super::{Entry, Kind, body_of};
use crate::engine::Jackpot;
use crate::json::Json;

const HEAD: &str = "v pit seq kind engine";
const ARRIVAL: &str = "partition offset arrived_ms";

fn fields_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Genesis => "secret source",
        Kind::Event => {
            "round prev prev_table prev_player rules controls type id verdict code caused warning \
             reason text base64 length sha256 key partition offset arrived_ms forwarded"
        }
        Kind::Jackpot => "round prev prev_table cause rules currency decimals before after",
        Kind::Revision => {
            "round prev prev_table cause revision action round_rules rules seed ceiling players \
             progressive_bets awards before after movement"
        }
        Kind::Instruction => "round prev prev_table prev_player cause instruction",
        Kind::Forward => "partition offset arrived_ms to_pit to_partition",
    }
}

/// Whether a well-shaped entry has exactly the bytes that its own fields are written as.
pub fn is_as_written(entry: &Entry, bytes: &[u8]) -> bool {
    let mut spelt = Vec::with_capacity(bytes.len());
    entry.fields.write(&mut spelt);
    let names = HEAD.split(' ').chain(fields_of(entry.kind).split(' '));
    spelt.strip_suffix(b"}") == Some(body_of(bytes)) && is_in_order(&entry.fields, names)
}

fn is_in_order(object: &Json, mut names: impl Iterator<Item = &'static str>) -> bool {
    object.members().into_iter().flatten().all(|(name, value)| {
        names.any(|next| next == name)
            && !(value.is_null() && OPTIONAL.contains(&&**name))
            && is_member_in_order(name, value)
    })
}

fn is_member_in_order(name: &str, value: &Json) -> bool {
    let has = |object, names: &'static str| is_in_order(object, names.split(' '));
    let members = || value.members().into_iter().flatten();
    let has_each_once = || {
        let mut seen = std::collections::BTreeSet::new();
        members().all(|(name, _)| seen.insert(name))
    };
    match name {
        "source" => has(value, "partition partitions topic_ids"),
        "topic_ids" => has_each_once(),
        "forwarded" => has(value, ARRIVAL),
        "before" | "after" | "movement" => is_in_order(value, Jackpot::NAMES.into_iter()),
        "awards" => has_each_once() && members().all(|(_, it)| has(it, "meter winners share")),
        "instruction" => has(
            value,
            "v id seq kind pit table round operator player currency revision amount staked \
             returned lines reason at withheld hold",
        ),
        "lines" => {
            let mut lines = value.items().into_iter().flatten();
            lines.all(|line| has(line, "bet debit stake returned outcome prize from_meter"))
        }
        _ => true,
    }
}
