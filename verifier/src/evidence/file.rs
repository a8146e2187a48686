//! Step 1: the file's JSON. It is read straight into its fields, since it may be very large.

use std::fmt;
use std::marker::PhantomData;

use arrayvec::ArrayVec;
use memchr::memmem;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Fault, Stop};
use crate::encoding::transcode;
use crate::entries;
use crate::findings::Finding;
use crate::proofs::from_base64;
use crate::records::PlayerId;

pub const LARGEST_EVIDENCE: usize = 512 << 20;
const FORMAT: &str = "roundproof-evidence";
const LONGEST_PROOF: usize = 63;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    v: u8,
    pub pit: String,
    pub round: String,
    #[serde(deserialize_with = "Option::deserialize")]
    pub player: Option<Object<PlayerName>>,
    pub last: u64,
    pub checkpoint: String,
    pub rules: Vec<Object<Item>>,
    #[serde(default, deserialize_with = "present")]
    pub controls: Option<Vec<Object<Item>>>,
    pub entries: Vec<Object<Item>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlayerName {
    pub operator: String,
    pub player: String,
}

impl PlayerName {
    pub fn id(&self) -> PlayerId<'_> {
        PlayerId { operator: &self.operator, player: &self.player }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub seq: u64,
    pub text: String,
    pub salt: Encoded,
    pub proof: Proof,
}

/// `None` unless the string is base64.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Encoded(pub Option<Vec<u8>>);

impl From<String> for Encoded {
    fn from(text: String) -> Self {
        Self(from_base64(&text))
    }
}

/// `None` unless every string is base64.
#[derive(Deserialize)]
#[serde(from = "ArrayVec<Encoded, LONGEST_PROOF>")]
pub struct Proof(pub Option<Vec<Vec<u8>>>);

impl From<ArrayVec<Encoded, LONGEST_PROOF>> for Proof {
    fn from(hashes: ArrayVec<Encoded, LONGEST_PROOF>) -> Self {
        Self(hashes.into_iter().map(|hash| hash.0).collect())
    }
}

pub enum Unread {
    Stop(Stop),
    Invalid(String),
}

impl From<serde_json::Error> for Unread {
    fn from(error: serde_json::Error) -> Self {
        // It may quote a string of any length.
        let cause: String = error.to_string().chars().take(200).collect();
        Self::Invalid(if error.is_data() {
            cause
        } else {
            format!("it is not valid JSON: {cause}")
        })
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Unread> {
    if holds { Ok(()) } else { Err(Unread::Invalid(otherwise.to_owned())) }
}

impl Evidence {
    pub fn read(file: Vec<u8>) -> Result<Self, Unread> {
        require(file.len() <= LARGEST_EVIDENCE, "it is over 512 MiB")?;
        let file = transcode(file);
        if let Some(other) = mistaken_for_evidence(file.trim_ascii_start()) {
            return Err(Unread::Invalid(other.to_owned()));
        }
        require(str::from_utf8(&file).is_ok(), "it is not Unicode text")?;
        check_version(&file)?;
        let Object(evidence) = serde_json::from_slice::<Object<Self>>(&file)?;
        require(matches!(evidence.v, 1 | 2), "its v is neither 1 nor 2")?;
        require(evidence.controls.is_some() == (evidence.v == 2), "only version 2 has controls")?;
        require(!evidence.entries.is_empty(), "it has no entries")?;
        let items = evidence.rules.iter().chain(evidence.controls.iter().flatten());
        let mut numbers =
            items.chain(&evidence.entries).map(|item| item.0.seq).chain([evidence.last]);
        let are_in_range = numbers.all(|seq| (1..=i64::MAX.cast_unsigned()).contains(&seq));
        require(are_in_range, "an entry's number is out of range").map(|()| evidence)
    }
}

fn mistaken_for_evidence(file: &[u8]) -> Option<&'static str> {
    Some(match file {
        [] => "it is empty",
        [b'<', ..] => "it is a web page, such as a report. Ask for the JSON file behind it",
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => "it is compressed. Unpack it first",
        _ if file.starts_with(entries::START)
            && memmem::find(file, FORMAT.as_bytes()).is_none() =>
        {
            "it is an export of a ledger. Check it with `roundproof-verify audit`"
        }
        _ => return None,
    })
}

/// Tells a file that is cut short, or is newer, from one that is no evidence.
fn check_version(file: &[u8]) -> Result<(), Unread> {
    #[derive(Deserialize)]
    struct Head {
        format: Option<String>,
        v: Option<Box<RawValue>>,
    }

    let stop = |fault: Fault, problem: &str| Unread::Stop(fault.stop(Finding::incomplete(problem)));
    let head = match serde_json::from_slice::<Object<Head>>(file) {
        Err(error) if error.is_eof() && memmem::find(file, FORMAT.as_bytes()).is_some() => {
            return Err(stop(Fault::Cut, "The file is cut short. Copy it again."));
        }
        head => head?.0,
    };
    require(head.format.as_deref() == Some(FORMAT), "its format is not roundproof-evidence")?;
    let version = head.v.as_deref().map_or("0", RawValue::get);
    if version.bytes().all(|byte| byte.is_ascii_digit()) && !matches!(version, "0" | "1" | "2") {
        return Err(stop(Fault::Newer, "The file has a newer format. Use a newer verifier."));
    }
    Ok(())
}

/// A field that may be left out, but is never null.
fn present<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// A derived reader would also take an array for a struct.
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Members<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members))
            }
        }

        from.deserialize_map(Members(PhantomData)).map(Self)
    }
}
