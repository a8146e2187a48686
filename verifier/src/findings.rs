//! What a check can end in: findings, which have a verdict, or an error, which has none.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::value::RawValue;

use crate::json::Json;
use crate::words::words;

words! {
    /// From the best to the worst.
    Verdict {
        Verified = "verified",
        Incomplete = "incomplete",
        Mismatch = "mismatch",
        Tampered = "tampered",
    }
}

impl Verdict {
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        findings.into_iter().map(|finding| finding.verdict).max().unwrap_or(Self::Verified)
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Self::Verified => 0,
            Self::Mismatch | Self::Tampered => 1,
            Self::Incomplete => 3,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub verdict: Verdict,
    /// A sentence, which may quote a stranger's text.
    pub problem: String,
    pub pit: Option<String>,
    pub seq: Option<u64>,
    /// Stands in for a `seq` that no entry can have, such as -1.
    pub impossible_seq: Option<Box<RawValue>>,
    pub difference: Option<Box<Difference>>,
}

/// A field, and its two values as JSON.
#[derive(Debug, Clone)]
pub struct Difference {
    pub field: String,
    pub recorded: String,
    pub recomputed: String,
}

impl Difference {
    pub fn new(field: impl Into<String>, recorded: &Json, recomputed: &Json) -> Self {
        Self {
            field: field.into(),
            recorded: recorded.to_string(),
            recomputed: recomputed.to_string(),
        }
    }

    pub fn of_hashes(field: &str, recorded: &[u8], recomputed: &[u8]) -> Self {
        let hex = |hash| Json::String(const_hex::encode(hash).into());
        Self::new(field, &hex(recorded), &hex(recomputed))
    }
}

impl Finding {
    pub fn new(verdict: Verdict, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self { verdict, problem, pit: None, seq: None, impossible_seq: None, difference: None }
    }

    pub fn impossible_seq(pit: String, seq: String) -> Self {
        let finding = Self::tampered(format!("No entry of pit {pit} can have the number {seq}."));
        Self { pit: Some(pit), impossible_seq: RawValue::from_string(seq).ok(), ..finding }
    }

    pub fn tampered(problem: impl Into<String>) -> Self {
        Self::new(Verdict::Tampered, problem)
    }

    pub fn mismatch(problem: impl Into<String>) -> Self {
        Self::new(Verdict::Mismatch, problem)
    }

    pub fn incomplete(problem: impl Into<String>) -> Self {
        Self::new(Verdict::Incomplete, problem)
    }

    /// Names the entry that it is about.
    pub fn at(self, pit: &str, seq: u64) -> Self {
        Self { pit: Some(pit.to_owned()), seq: Some(seq), ..self }
    }

    pub fn of_pit(self, pit: &str) -> Self {
        Self { pit: Some(pit.to_owned()), ..self }
    }

    pub fn with(self, difference: Difference) -> Self {
        Self { difference: Some(Box::new(difference)), ..self }
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw = |json: &String| RawValue::from_string(json.clone()).ok();
        let difference = self.difference.as_deref();
        let mut object = serializer.serialize_struct("Finding", 7)?;
        object.serialize_field("verdict", &self.verdict)?;
        object.serialize_field("problem", &self.problem)?;
        object.serialize_field("pit", &self.pit)?;
        match &self.impossible_seq {
            Some(seq) => object.serialize_field("seq", seq)?,
            None => object.serialize_field("seq", &self.seq)?,
        }
        object.serialize_field("field", &difference.map(|it| &it.field))?;
        object.serialize_field("recorded", &difference.and_then(|it| raw(&it.recorded)))?;
        object.serialize_field("recomputed", &difference.and_then(|it| raw(&it.recomputed)))?;
        object.end()
    }
}

/// Something odd, which changes no verdict.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Notice {
    pub notice: String,
    pub pit: Option<String>,
    pub seq: Option<u64>,
}

impl Notice {
    pub fn at(pit: &str, seq: u64, notice: impl Into<String>) -> Self {
        Self { notice: notice.into(), pit: Some(pit.to_owned()), seq: Some(seq) }
    }
}

/// Why nothing was proved or disproved.
#[derive(Debug, Clone)]
pub enum Error {
    BadInput(String),
    Unfinished(String),
}

impl Error {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::BadInput(_) => 2,
            Self::Unfinished(_) => 3,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::BadInput(sentence) | Self::Unfinished(sentence)) = self;
        formatter.write_str(sentence)
    }
}

impl std::error::Error for Error {}

/// Why a check ended early.
#[derive(Debug)]
pub enum Failure {
    Findings(Vec<Finding>),
    Error(Error),
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self::Findings(vec![finding])
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
