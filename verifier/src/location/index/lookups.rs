//! The `lookups` rows.

use arrayvec::ArrayVec;

use super::rows::{Rows, Table, row};
use crate::engine::{Effect, Instruction, InstructionKind, Ruling};
use crate::entries::PendingResult;
use crate::json::{Dialect, Json};
use crate::records::{Bet, Body, Event, Time};
use crate::words::Word;

const NO_TIME: &str = "2000-01-01T00:00:00.000000Z";
const LONGEST_VALUE: usize = 128;

fn add(rows: &mut Rows, field: &str, value: &str, time: &str, seq: u64) {
    rows.add(Table::Lookups, row![field, value, time, seq]);
}

pub fn event(rows: &mut Rows, seq: u64, event: &Event, ruling: Ruling) {
    if let (Ruling::Accepted, Body::RoundOpened(it)) = (ruling, &event.body) {
        let time = event.at.to_string();
        let fields = [
            ("round", Some("")),
            ("table", Some(it.table)),
            ("dealer", it.dealer),
            ("deck", it.deck),
        ];
        for (field, value) in fields {
            value.into_iter().for_each(|value| add(rows, field, value, &time, seq));
        }
    } else if event.id.starts_with("case:") {
        add(rows, "case", event.id, NO_TIME, seq);
    }
}

/// `opening` is the time at which the result's round opened.
pub fn result(rows: &mut Rows, seq: u64, result: &PendingResult, opening: Option<Time>) {
    match &result.effect {
        Effect::Jackpot(change) => {
            add(rows, "figures", "", NO_TIME, seq);
            add(rows, "jackpot", "", NO_TIME, seq);
            if change.rules == result.cause {
                add(rows, "rules", "", NO_TIME, result.cause);
            }
        }
        Effect::Revision(it) => {
            add(rows, "figures", "", NO_TIME, seq);
            if it.before.awarded != it.after.awarded {
                add(rows, "jackpot", "", NO_TIME, seq);
            }
            let is_void = it.action == InstructionKind::Void;
            if let Some(time) = opening.filter(|_| is_void || it.number > 1) {
                let status = if is_void { "voided" } else { "amended" };
                add(rows, "status", status, &time.to_string(), seq);
            }
        }
        Effect::Instruction(it) => {
            instruction(rows, seq, it, &opening.unwrap_or(it.occasion.at).to_string());
        }
    }
}

fn instruction(rows: &mut Rows, seq: u64, it: &Instruction, time: &str) {
    let mut add = |field, value: &str| add(rows, field, value, time, seq);
    add("player", &it.payee.player);
    add("operator", &it.payee.operator);
    match it.occasion.kind {
        InstructionKind::Refund => add("status", "refused"),
        InstructionKind::Adjustment => add("status", "amended"),
        _ => {}
    }
    if it.hold == Some(it.id) {
        add("status", "held");
    }
    let mut debits = ArrayVec::<&str, { Bet::ALL.len() }>::new();
    for line in &it.lines {
        if it.occasion.revision <= 1 && !debits.contains(&&*line.debit) {
            // An instruction has at most one line for each bet.
            let _ = debits.try_push(&line.debit);
            add("debit", &line.debit);
        }
        if let Some(prize) = line.prize {
            add("prize", &prize.to_string());
        }
    }
}

pub fn malformed(rows: &mut Rows, seq: u64, text: &str) {
    let Ok(json) = Json::parse(text, Dialect::UNIQUE) else { return };
    let field = |name| (name, json.get(name).and_then(readable));
    let fields = ["player", "debit", "operator"].map(field);
    if fields[..2].iter().all(|(_, value)| value.is_none()) {
        return;
    }
    let at = json.get("at").and_then(Json::string).and_then(Time::parse);
    let time = at.map_or_else(|| NO_TIME.to_owned(), |at| at.to_string());
    for (name, value) in fields {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            add(rows, name, &value, &time, seq);
        }
    }
    add(rows, "status", "refused", &time, seq);
}

fn readable(value: &Json) -> Option<String> {
    let text = match (value, value.integer_text()) {
        (_, Some(integer)) => integer.to_owned(),
        (Json::Number(number), _) => float_text(number.parse().ok()?),
        _ => value.string()?.to_owned(),
    };
    (text.chars().count() <= LONGEST_VALUE).then_some(text)
}

/// Rust's `Debug` has the right digits, and turns to an exponent at the right sizes.
fn float_text(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e').and_then(|(digits, it)| Some((digits, it.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_written_as_the_specification_says() {
        let texts = "1.5 100.0 -0.0 0.0001 1.5e-05 9999999999999998.0 1e+16 1e+100 inf -inf";
        texts.split(' ').for_each(|text| assert_eq!(float_text(text.parse().unwrap()), text));
    }
}
