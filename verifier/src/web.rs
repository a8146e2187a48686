//! What `verify.html` calls. Every number goes to it as a string, since a script would round one.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;
use sha2::{Digest, Sha256};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::encoding::{mailed_text, transcode};
use crate::evidence::outcome::{Hold, Outcome, Signoff, View};
use crate::evidence::{self, Chained, Fault, Report};
use crate::findings::{Finding, Verdict};
use crate::json::{Dialect, Json};
use crate::proofs::{
    Checkpoint, LARGEST_NOTE, LARGEST_POLICY, Policy, Sighting, Trust, VerifierKey, to_base64,
};

/// What a file is, as far as its start shows.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Sorted {
    Evidence,
    Key { text: String },
    Policy { text: String, has_logs: bool },
    Checkpoint { text: String },
    PrivateKey,
    BadKey,
    BadPolicy { detail: String },
    Unknown,
}

/// `start` is the whole file, or more of it than any policy may have.
#[wasm_bindgen]
pub fn sort(start: Vec<u8>) -> String {
    let text = mailed_text(&start);
    let (size, loose) = (start.len(), transcode(start));
    let loose = String::from_utf8_lossy(&loose);
    let has = |marks: &[&str]| marks.iter().any(|mark| loose.contains(mark));
    let first_words = || loose.lines().filter_map(|line| line.split_whitespace().next());
    let note = text.clone().filter(|_| size <= LARGEST_NOTE);
    to_json(&if loose.trim_start().starts_with('{') {
        Sorted::Evidence
    } else if has(&["PRIVATE+KEY+", "PRIVATE+LOCKED+", "PRIVATE KEY-----"]) {
        Sorted::PrivateKey
    } else if let Some(text) = note.clone().filter(|it| VerifierKey::parse_many(it).is_ok()) {
        Sorted::Key { text }
    } else if let Some(text) = note.filter(|it| Checkpoint::parse_mailed(it).is_ok()) {
        Sorted::Checkpoint { text }
    } else if let Some(text) = text.filter(|_| size <= LARGEST_POLICY) {
        match Policy::parse(&text) {
            Ok(policy) => Sorted::Policy { text, has_logs: !policy.logs.is_empty() },
            Err(detail) if first_words().any(|it| matches!(it, "log" | "witness" | "quorum")) => {
                Sorted::BadPolicy { detail }
            }
            Err(_) if first_words().any(|it| it.matches('+').count() >= 2) => Sorted::BadKey,
            Err(_) => Sorted::Unknown,
        }
    } else {
        Sorted::Unknown
    })
}

/// The texts are those that [`sort`] gave. An error says in English why the file is no evidence.
#[wasm_bindgen]
pub fn check(
    file: Vec<u8>,
    keys: Option<String>,
    policy: Option<String>,
    checkpoint: Option<String>,
) -> Result<String, String> {
    let keys = keys.as_deref().map(VerifierKey::parse_many).transpose()?;
    let policy = policy.as_deref().map(Policy::parse).transpose()?;
    let given = checkpoint.as_deref().map(Checkpoint::parse_mailed).transpose()?;
    let trust = Trust::new(keys.unwrap_or_default(), policy).map_err(|error| error.to_string())?;
    let trust = trust.ok_or("There is no key.")?;
    let sha256 = const_hex::encode(Sha256::digest(&file));
    let report = evidence::verify("This", file, &trust, given.as_slice());
    Ok(to_json(&Shown::of(&report.map_err(|error| error.to_string())?, sha256)))
}

#[derive(Serialize)]
struct Shown<'a> {
    verdict: Verdict,
    fault: Option<Fault>,
    findings: &'a [Finding],
    has_unused_checkpoint: bool,
    sha256: String,
    signed: Option<Signed<'a>>,
    proved: Option<Proved<'a>>,
}

#[derive(Serialize)]
struct Signed<'a> {
    ends_early: bool,
    entries: usize,
    is_of_one_player: bool,
    has_controls: bool,
    origin: &'a str,
    size: u64,
    root: String,
    signed_by: &'a str,
    witnessed_by: &'a [Sighting],
}

#[derive(Serialize)]
struct Proved<'a> {
    view: &'a View,
    signoffs: &'a [Signoff],
    holds: &'a [Hold],
    decimals: &'a BTreeMap<String, u8>,
}

impl<'a> Shown<'a> {
    fn of(report: &'a Report, sha256: String) -> Self {
        let signed = |chained: &'a Chained| Signed {
            ends_early: chained.ends_early,
            entries: chained.entries,
            is_of_one_player: chained.player.is_some(),
            has_controls: chained.has_controls,
            origin: &chained.checkpoint.origin,
            size: chained.checkpoint.size,
            root: to_base64(&chained.checkpoint.root),
            signed_by: &chained.belief.signed_by,
            witnessed_by: &chained.belief.witnessed_by,
        };
        let proved = |Outcome { view, signoffs, holds, decimals, .. }: &'a Outcome| Proved {
            view,
            signoffs,
            holds,
            decimals,
        };
        Self {
            verdict: report.verdict(),
            fault: report.fault,
            findings: &report.findings,
            has_unused_checkpoint: !report.notices.is_empty(),
            sha256,
            signed: report.chained.as_ref().map(signed),
            proved: report.outcome.as_ref().map(proved),
        }
    }
}

fn to_json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    let written = value.serialize(&mut serde_json::Serializer::with_formatter(&mut json, Quoting));
    written.ok().and_then(|()| String::from_utf8(json).ok()).unwrap_or_default()
}

struct Quoting;

macro_rules! quoted {
    ($($method:ident: $type:ty),+) => {$(
        fn $method<W: ?Sized + io::Write>(&mut self, out: &mut W, number: $type) -> io::Result<()> {
            write!(out, "\"{number}\"")
        }
    )+};
}

impl Formatter for Quoting {
    quoted!(write_u8: u8, write_u64: u64, write_i64: i64, write_i128: i128);

    fn write_raw_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        raw: &str,
    ) -> io::Result<()> {
        let json =
            Json::parse(raw, Dialect::PLAIN).map_err(|it| io::Error::other(it.to_string()))?;
        let mut quoted = Vec::new();
        json.write_with(&mut quoted, &|number, out| Json::String(number.into()).write(out));
        out.write_all(&quoted)
    }
}
