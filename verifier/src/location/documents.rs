//! Manifests and watermarks, each as far as it can be checked alone.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::names::{self, missing, tampered};
use crate::findings::{Error, Finding};
use crate::json::{Dialect, Json};
use crate::proofs::{Checkpoint, Hash, VerifierKey, from_base64};

/// Room for a watermark of tens of thousands of pits.
const LARGEST: usize = 8 << 20;
const COUNT: RangeInclusive<u64> = 0..=i64::MAX as u64;
const NUMBER: RangeInclusive<u64> = 1..=i64::MAX as u64;

/// The finding is `incomplete` if the document has an unknown format, and otherwise `tampered`.
pub type Readable<T> = Result<T, Finding>;

#[derive(Debug)]
pub struct Manifest {
    /// Of its whole file.
    pub hash: Hash,
    pub first: u64,
    pub last: u64,
    pub previous: Option<Hash>,
    pub checkpoint: Checkpoint,
    pub entries: Contents,
    pub index: Contents,
    pub state: Span,
    pub runs: Vec<Run>,
    pub signer: VerifierKey,
}

#[derive(Debug)]
pub struct Contents {
    pub bytes: u64,
    pub hash: Hash,
}

/// Where a frame lies in its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub offset: u64,
    pub length: u64,
    pub hash: Hash,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub volume: u64,
    pub first: u64,
    pub last: u64,
    pub root: Span,
}

#[derive(Debug)]
pub struct Watermark {
    pub offset: u64,
    pub pit: String,
    pub pits: BTreeMap<String, MarkedPit>,
    pub signer: VerifierKey,
}

/// A pit's size, and the volume that holds the last of those entries.
#[derive(Debug)]
pub struct MarkedPit {
    pub size: u64,
    pub volume: u64,
    pub last: u64,
    pub manifest: Hash,
}

impl Manifest {
    pub fn read(path: &Path, pit: &str, volume: u64) -> Result<Readable<Self>, Error> {
        read_signed(path, "manifest", |json, signer, hash| {
            #[rustfmt::skip]
            let [_, its_pit, its_volume, first, last, previous, note, entries, index, state, runs, _] =
                fields(json, [
                    "format", "pit", "volume", "first", "last", "previous", "checkpoint",
                    "entries", "index", "state", "runs", "signer",
                ])?;
            let it = Self {
                hash,
                first: integer(first, NUMBER)?,
                last: integer(last, NUMBER)?,
                previous: if previous.is_null() { None } else { Some(hex(previous)?) },
                checkpoint: Checkpoint::parse(note.string()?).ok()?,
                entries: contents(entries)?,
                index: contents(index)?,
                state: span(state)?,
                runs: runs.items()?.iter().map(run).collect::<Option<_>>()?,
                signer,
            };
            let is_in_place = (its_pit.string()?, integer(its_volume, NUMBER)?) == (pit, volume)
                && [it.first == 1, it.previous.is_none()] == [volume == 1; 2];
            let has_checkpoint = (&*it.checkpoint.pit, it.checkpoint.size) == (pit, it.last)
                && it.checkpoint.signer(&[&it.signer]).is_ok();
            (is_in_place && has_checkpoint && it.first <= it.last && !it.runs.is_empty())
                .then_some(it)
        })
    }

    pub fn follows(&self, earlier: &Self) -> bool {
        self.previous == Some(earlier.hash) && self.first == earlier.last + 1
    }
}

impl Watermark {
    /// `place` is the topic, the partition and the number that its name gives.
    pub fn read(path: &Path, place: (&str, u32, u64)) -> Result<Readable<Self>, Error> {
        read_signed(path, "watermark", |json, signer, _| {
            let [_, topic, partition, number, offset, pit, pits, _] = fields(
                json,
                ["format", "topic_id", "partition", "number", "offset", "pit", "pits", "signer"],
            )?;
            let pits = pits.members()?.iter().map(|(pit, it)| Some((pit.to_string(), marked(it)?)));
            let it = Self {
                offset: integer(offset, COUNT)?,
                pit: pit.string()?.to_owned(),
                pits: pits.collect::<Option<_>>()?,
                signer,
            };
            let is_in_place = (topic.string()?, partition.integer()?, number.integer()?) == place;
            (is_in_place && it.pits.contains_key(&it.pit)).then_some(it)
        })
    }

    pub fn size_of(&self, pit: &str) -> u64 {
        self.pits.get(pit).map_or(0, |marked| marked.size)
    }
}

fn read_signed<T>(
    path: &Path,
    kind: &str,
    parse: impl FnOnce(&Json, VerifierKey, Hash) -> Option<T>,
) -> Result<Readable<T>, Error> {
    let Some(file) = names::read(path, LARGEST)? else { return Ok(Err(missing(path))) };
    let mut text = String::new();
    let Some((json, format, signer)) = signed(&file, kind, &mut text) else {
        return Ok(Err(tampered(path, "is not what was signed")));
    };
    if format != "1" {
        return Ok(Err(Finding::incomplete(format!(
            "{} has format {format}, but this verifier knows only format 1. Use a newer one.",
            path.display()
        ))));
    }
    let document = parse(&json, signer, Sha256::digest(&file).into());
    Ok(document.ok_or_else(|| tampered(path, format!("is signed, but is no {kind} of this name"))))
}

/// The body, its format and its signer, if that key signed it.
fn signed<'a>(
    file: &[u8],
    kind: &str,
    text: &'a mut String,
) -> Option<(Json<'a>, &'a str, VerifierKey)> {
    let file = str::from_utf8(file).ok().filter(|file| file.len() <= LARGEST)?;
    let (body, signature) = file.strip_suffix("\"}\n")?.rsplit_once(r#","signature":""#)?;
    *text = format!("{body}}}");
    let json = Json::parse(text, Dialect::PLAIN).ok()?;
    let format = json.get("format")?.integer_text()?;
    let signer = VerifierKey::parse(json.get("signer")?.string()?).ok()?;
    let message = format!("roundproof {kind}\n{body}");
    signer.signed(message.as_bytes(), &from_base64(signature)?).then_some((json, format, signer))
}

/// The members of an object that has just these.
fn fields<'j, 'a, const COUNT: usize>(
    json: &'j Json<'a>,
    names: [&str; COUNT],
) -> Option<[&'j Json<'a>; COUNT]> {
    json.members()?.iter().all(|(name, _)| names.contains(&&**name)).then_some(())?;
    names.iter().map(|name| json.get(name)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn integer(json: &Json, range: RangeInclusive<u64>) -> Option<u64> {
    json.integer().filter(|integer| range.contains(integer))
}

fn hex(json: &Json) -> Option<Hash> {
    let text = json.string()?;
    const_hex::decode_to_array(text).ok().filter(|hash| const_hex::encode(hash) == text)
}

fn contents(json: &Json) -> Option<Contents> {
    let [bytes, hash] = fields(json, ["bytes", "sha256"])?;
    Some(Contents { bytes: integer(bytes, COUNT)?, hash: hex(hash)? })
}

fn span(json: &Json) -> Option<Span> {
    let [offset, length, hash] = fields(json, ["offset", "length", "sha256"])?;
    let (offset, length) = (integer(offset, COUNT)?, integer(length, 1..=1 << 30)?);
    Some(Span { offset, length, hash: hex(hash)? })
}

fn run(json: &Json) -> Option<Run> {
    let [volume, first, last, root] = fields(json, ["volume", "first", "last", "root"])?;
    let [volume, first, last] = [volume, first, last].map(|it| integer(it, NUMBER));
    Some(Run { volume: volume?, first: first?, last: last?, root: span(root)? })
}

fn marked(json: &Json) -> Option<MarkedPit> {
    let [size, held_by] = fields(json, ["size", "held_by"])?;
    let [volume, last, manifest] = fields(held_by, ["volume", "last", "manifest"])?;
    let [size, volume, last] = [size, volume, last].map(|it| integer(it, NUMBER));
    Some(MarkedPit { size: size?, volume: volume?, last: last?, manifest: hex(manifest)? })
}
