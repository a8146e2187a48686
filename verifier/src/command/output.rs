//! Printing. A ledger holds strangers' text, so nothing reaches the terminal that could steer it.

use std::io::{self, BufWriter, ErrorKind, Write};

use serde::Serialize;
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::findings::{Error, Finding, Notice, Verdict};
use crate::words::Word;

const LONGEST_VALUE: usize = 300;

/// Writes each character that is not simply shown as JSON would escape it.
fn visible(text: &str) -> String {
    use GeneralCategory::*;
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match get_general_category(character) {
            Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned => {
                let units = character.encode_utf16(&mut [0; 2]).to_vec();
                shown.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
            }
            _ => shown.push(character),
        }
    }
    shown
}

pub fn complain(error: &Error) {
    // There is nowhere left to report a failure of this.
    let _ = writeln!(io::stderr(), "{}", visible(&error.to_string()));
}

pub fn print(lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    let printed = lines.into_iter().try_for_each(|line| writeln!(out, "{}", visible(&line)));
    match printed.and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(unprinted(cause)),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    print([serde_json::to_string(value).map_err(unprinted)?])
}

fn unprinted(cause: impl std::fmt::Display) -> Error {
    Error::Unfinished(format!("The report cannot be printed: {cause}."))
}

/// Lines for a verdict, with its findings or with what it proves.
pub fn verdict<'a>(
    verdict: Verdict,
    findings: impl IntoIterator<Item = &'a Finding>,
    scope: &[String],
) -> Vec<String> {
    let mut lines = vec![format!("Verdict: {}", verdict.word())];
    for finding in findings {
        lines.push(format!("  {}{}", place(&finding.pit, finding.seq), finding.problem));
        if let Some(difference) = &finding.difference {
            lines.push(format!("    field:      {}", shortened(&difference.field)));
            lines.push(format!("    recorded:   {}", shortened(&difference.recorded)));
            lines.push(format!("    recomputed: {}", shortened(&difference.recomputed)));
        }
    }
    lines.extend(scope.iter().map(|sentence| format!("  {sentence}")));
    lines
}

pub fn notice(notice: &Notice) -> String {
    format!("Notice: {}{}", place(&notice.pit, notice.seq), notice.notice)
}

fn place(pit: &Option<String>, seq: Option<u64>) -> String {
    pit.as_ref()
        .zip(seq)
        .map_or_else(String::new, |(pit, seq)| format!("Entry {seq} of pit {pit}: "))
}

fn shortened(value: &str) -> String {
    match value.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}... (--json has all of it)", &value[..end]),
        None => value.to_owned(),
    }
}

/// Such as 1,234,567.
pub fn grouped(count: impl Into<u128>) -> String {
    match count.into() {
        count @ 0..1000 => count.to_string(),
        count => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
