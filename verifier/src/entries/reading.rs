//! What some bytes are that should be an entry, as `verdicts.md` sorts them.

use super::hashes::TAIL_START;
use super::{Arrival, Delivery, Forward, Kind, MalformedRecord, Source, body_of, shapes};
use crate::engine::{Code, Figure, Jackpot};
use crate::findings::Finding;
use crate::json::{Dialect, Json, Member};
use crate::records::LARGEST_RECORD;
use crate::words::Word;

#[derive(Debug)]
pub enum Shape<'a> {
    WellShaped(Entry<'a>),
    NoEntry,
    /// Of a format or an engine that this verifier does not know.
    Newer(Finding),
    Misshapen(Claim),
}

/// What a misshapen entry says of itself.
#[derive(Debug)]
pub struct Claim {
    pub pit: String,
    /// An integer of any size, which need not be a `seq` that an entry can have.
    pub seq: String,
    pub secret: Option<[u8; 32]>,
    /// A `mismatch`, which does not yet name the entry.
    pub finding: Finding,
}

/// A well-shaped entry. Nothing says yet that it is rightly hashed, or right.
#[derive(Debug)]
pub struct Entry<'a> {
    pub kind: Kind,
    pub engine: u8,
    pub seq: u64,
    /// All its fields but `hash`.
    pub fields: Json<'a>,
}

/// `scratch` holds the JSON from which the entry borrows.
pub fn read<'a>(bytes: &[u8], scratch: &'a mut String) -> Shape<'a> {
    match well_shaped(bytes, scratch) {
        Ok(entry) => Shape::WellShaped(entry),
        Err(problem) => other_shape(bytes, &problem).unwrap_or(Shape::NoEntry),
    }
}

fn well_shaped<'a>(bytes: &[u8], scratch: &'a mut String) -> Result<Entry<'a>, String> {
    let body = body_of(bytes);
    if !bytes[body.len()..].starts_with(TAIL_START) {
        return Err("it does not end with its hash".to_owned());
    }
    scratch.clear();
    scratch.push_str(str::from_utf8(body).map_err(|_| "it is not UTF-8")?);
    scratch.push('}');
    let text: &'a str = scratch;
    let fields = Json::parse(text, Dialect::PLAIN).map_err(|error| error.to_string())?;
    let wrong = |field: &str| format!("its field {field} is missing, unknown or of the wrong form");
    let integer = |name| fields.get(name).and_then(Json::integer::<u64>);
    integer("v").filter(|&format| format == 1).ok_or_else(|| wrong("v"))?;
    let engine = integer("engine").filter(|engine| matches!(engine, 1 | 2));
    let engine = engine.ok_or_else(|| wrong("engine"))? as u8;
    let first_kind = text.split_once(r#""kind":""#).and_then(|(_, rest)| rest.split_once('"'));
    let kind = fields.get("kind").and_then(Json::string);
    let is_malformed = fields.get("code").and_then(Json::string) == Some(Code::Malformed.word());
    if is_malformed {
        Json::parse(&String::from_utf8_lossy(bytes), Dialect::PLAIN)
            .map_err(|it| it.to_string())?;
    }
    let kind = kind.filter(|&it| is_malformed || first_kind.is_some_and(|(first, _)| first == it));
    let kind = kind.and_then(Kind::from_word).ok_or_else(|| wrong("kind"))?;
    shapes::check(kind, &fields).map_err(|path| wrong(&path))?;
    Ok(Entry { kind, engine, seq: integer("seq").unwrap_or_default(), fields })
}

fn other_shape(bytes: &[u8], problem: &str) -> Option<Shape<'static>> {
    let text = String::from_utf8_lossy(bytes);
    let json = Json::parse(&text, Dialect::PLAIN).ok()?;
    let is_spoilt = |name| {
        let string = json.get(name).and_then(Json::string).unwrap_or_default();
        string.contains(char::REPLACEMENT_CHARACTER) && text.as_bytes() != bytes
    };
    if ["pit", "kind", "code"].into_iter().any(is_spoilt) {
        return None;
    }
    let has_its_type = |(name, value): &Member| match &**name {
        "v" | "seq" | "engine" => value.integer_text().is_some(),
        "pit" => value.string().is_some(),
        _ => true,
    };
    json.members()?.iter().all(has_its_type).then_some(())?;
    let integer = |name| json.get(name)?.integer_text();
    json.get("kind")?;
    let pit = json.get("pit")?.string()?.to_owned();
    let (format, seq, engine) = (integer("v")?, integer("seq")?, integer("engine")?);
    if format != "1" || !matches!(engine, "1" | "2") {
        return Some(Shape::Newer(Finding::incomplete(format!(
            "Entry {seq} of pit {pit} has format {format} and engine {engine}, but this verifier \
             knows only format 1 and engines 1 and 2. Use a newer one."
        ))));
    }
    let finding = Finding::mismatch(format!("Roundproof writes no such entry: {problem}."));
    Some(Shape::Misshapen(Claim { pit, seq: seq.to_owned(), secret: secret_in(&json), finding }))
}

/// The `secret` of some JSON that may be a pit's first entry.
pub fn secret_in(json: &Json) -> Option<[u8; 32]> {
    let secrets = json.members()?.iter().filter(|(name, _)| name == "secret");
    let secrets = secrets.map(|(_, value)| value.string().filter(|it| shapes::is_hash(it)));
    const_hex::decode_to_array(secrets.collect::<Option<Vec<_>>>()?.last()?).ok()
}

fn arrival_in(json: &Json) -> Option<Arrival> {
    Some(Arrival {
        partition: json.get("partition")?.integer()?,
        offset: json.get("offset")?.integer()?,
        arrived_ms: json.get("arrived_ms")?.integer()?,
    })
}

impl Entry<'_> {
    pub fn string(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.string()
    }

    /// A `seq`, a link or a count.
    pub fn count(&self, name: &str) -> Option<u64> {
        self.fields.get(name)?.integer()
    }

    /// Five figures, such as `before`. It is `None` if one is past 128 bits.
    pub fn jackpot(&self, name: &str) -> Option<Jackpot> {
        let (figures, mut values) = (self.fields.get(name)?, [0; 5]);
        for (value, name) in values.iter_mut().zip(Jackpot::NAMES) {
            *value = Figure::parse(figures.get(name)?.string()?)?.0;
        }
        Some(Jackpot::from_figures(values))
    }

    pub fn pit(&self) -> &str {
        self.string("pit").unwrap_or_default()
    }

    pub fn is_malformed_record(&self) -> bool {
        self.string("code") == Some(Code::Malformed.word())
    }

    pub fn delivery(&self) -> Delivery<'_> {
        Delivery {
            key: self.string("key"),
            arrival: arrival_in(&self.fields),
            forwarded: self.fields.get("forwarded").and_then(arrival_in),
        }
    }

    pub fn source(&self) -> Option<Source> {
        let source = self.fields.get("source")?;
        let mut names = std::collections::BTreeSet::new();
        let topics = source.get("topic_ids")?.members()?.iter();
        let topics = topics.filter(|(name, _)| names.insert(name));
        Some(Source {
            partition: source.get("partition")?.integer()?,
            partitions: source.get("partitions")?.integer()?,
            topic_ids: topics
                .filter_map(|(name, id)| Some((name.to_string(), id.string()?.to_owned())))
                .collect(),
        })
    }

    pub fn forward(&self) -> Option<Forward<'_>> {
        Some(Forward {
            arrival: arrival_in(&self.fields)?,
            to_pit: self.string("to_pit")?,
            to_partition: self.fields.get("to_partition")?.integer()?,
        })
    }

    /// The record that it keeps. Fields that no record would give are left behind, so that the
    /// entry differs when it is written again.
    pub fn malformed_record(&self) -> Option<MalformedRecord<'_>> {
        let text = || Some(self.string("text")?.as_bytes().to_vec());
        let encoded = self.fields.get("base64").and_then(shapes::bytes_in);
        let mut value = encoded.filter(|bytes| !bytes.is_empty()).or_else(text);
        value.iter_mut().for_each(|value| value.truncate(LARGEST_RECORD));
        let is_cut = value.as_ref().is_some_and(|value| value.len() == LARGEST_RECORD);
        let length =
            self.count("length").filter(|&length| is_cut && length > LARGEST_RECORD as u64);
        let whole = length.zip(self.string("sha256"));
        Some(MalformedRecord {
            reason: self.string("reason")?,
            value,
            whole,
            delivery: self.delivery(),
        })
    }
}
