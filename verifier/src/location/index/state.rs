//! Compares a recorded state with where the pit stands.

use std::collections::{BTreeMap, BTreeSet};

use super::Draft;
use super::message_pack::Reader;
use super::pins::Pin;
use super::rows::{Sum, Table, Value};
use crate::audit::PitAuditor;
use crate::location::frames::Flaw;
use crate::proofs::Hash;

const MISSHAPEN: &str = "has a state that is misshapen";
const KEYS: [&str; 8] =
    ["edge", "rules", "figures", "wallets", "rounds", "holds", "entries", "first_break"];
/// A tree of 64-bit size has no more hashes in its edge.
const LONGEST_EDGE: usize = 64;

/// The value of each of the [`KEYS`].
fn parts(frame: &[u8]) -> Option<[Reader<'_>; KEYS.len()]> {
    let (mut reader, mut parts) = (Reader(frame), [None; KEYS.len()]);
    for _ in 0..reader.map()? {
        let key = reader.value()?;
        parts[KEYS.iter().position(|&it| key == it.into())?] = Some(reader.part()?);
    }
    reader.0.is_empty().then_some(())?;
    parts.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn recorded_edge(frame: &[u8]) -> Result<Vec<Hash>, Flaw> {
    Ok(parts(frame).and_then(|[edge, ..]| hashes(edge)).ok_or(MISSHAPEN)?)
}

pub fn check(draft: &mut Draft, auditor: &PitAuditor, frame: &[u8]) -> Result<(), Flaw> {
    let [edge, mut rules, mut figures, wallets, rounds, holds, entries, mut first_break] =
        parts(frame).ok_or(MISSHAPEN)?;
    let is_right = [
        hashes(edge).as_deref() == Some(auditor.tree().edge()),
        rules.value() == Some(auditor.pit().rules.as_ref().map(|it| it.seq).into()),
        figures.value() == Some(draft.pins.figures.map(|it| it.result.seq).into()),
        check_wallets(wallets, auditor).is_some(),
        sum_of(rounds, Table::Rounds, 0, draft) == Some(draft.state_rounds),
        sum_of(holds, Table::Holds, 1, draft) == Some(draft.holds.in_state()),
        copies(entries, draft, auditor) == Some(draft.pins.in_state()),
        first_break.value() == Some(auditor.arrivals().first_break.into()),
    ];
    let Some((key, _)) = KEYS.iter().zip(is_right).find(|(_, is_right)| !is_right) else {
        return Ok(());
    };
    Err(Flaw::Wrong(format!("has a state whose `{key}` is not what the entries give")))
}

fn hashes(mut edge: Reader) -> Option<Vec<Hash>> {
    let count = edge.array()?.min(LONGEST_EDGE);
    let hash = |_| if let Value::Bytes(it) = edge.value()? { it.try_into().ok() } else { None };
    (0..count).map(hash).collect()
}

fn check_wallets(mut recorded: Reader, auditor: &PitAuditor) -> Option<()> {
    let (due, mut operators) = (&auditor.pit().wallets, BTreeSet::new());
    for _ in 0..recorded.map()? {
        let Value::Text(operator) = recorded.value()? else { return None };
        let seq = *due.get(str::from_utf8(operator).ok()?)?;
        (recorded.value()? == seq.into()).then(|| operators.insert(operator))?;
    }
    (operators.len() == due.len()).then_some(())
}

/// The sum of some rows, if they are in the strict order of one column.
fn sum_of(mut recorded: Reader, table: Table, column: usize, draft: &mut Draft) -> Option<Sum> {
    let (mut sum, mut last) = (Sum::default(), Value::Nil);
    for _ in 0..recorded.array()? {
        let row = recorded.values()?;
        last = *row.get(column).filter(|&&value| value > last)?;
        sum += draft.rows.hash(table, &row);
    }
    Some(sum)
}

fn copies(
    mut recorded: Reader,
    draft: &mut Draft,
    auditor: &PitAuditor,
) -> Option<BTreeMap<u64, Sum>> {
    let count = recorded.map().filter(|&count| count == draft.pins.in_state().len())?;
    let copy = |_| {
        let pin = Pin::of_copy(&mut draft.rows, auditor, &[recorded.value()?, recorded.value()?])?;
        Some((pin.seq, pin.hash))
    };
    (0..count).map(copy).collect()
}
