//! The fields that a well-shaped entry has, and the form of each.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};

use super::Kind;
use crate::engine::{Code, InstructionKind, Outcome, Ruling};
use crate::json::Json;
use crate::records::{Bet, Hand};
use crate::words::Word;

#[derive(Clone, Copy)]
enum Form {
    Test(fn(&Json) -> bool),
    Between(i64, i64),
    Object(Fields),
    List(&'static Form),
    Map(fn(&str) -> bool, &'static Form),
    Nullable(&'static Form),
    /// May be left out.
    Optional(&'static Form),
}

use Form::*;

type Fields = &'static [(&'static str, Form)];

const TEXT: Form = Test(|value| value.string().is_some());
const INTEGER: Form = Test(|value| value.integer_text().is_some());
const NULL: Form = Test(|value| value.is_null());
const SEQ: Form = Between(1, i64::MAX);
const COUNT: Form = Between(0, i64::MAX);
const PARTITION: Form = Between(0, i32::MAX as i64);
const MILLISECONDS: Form = Between(i64::MIN, i64::MAX);
const HEX: Form = Test(|value| value.string().is_some_and(is_hash));
const FIGURE: Form = Test(|value| value.string().is_some_and(is_figure));
const LINK: Form = Nullable(&SEQ);
const MAYBE_TEXT: Form = Optional(&Nullable(&TEXT));

#[rustfmt::skip]
mod tables {
    use super::*;

    pub const HEAD: Fields =
        &[("v", INTEGER), ("pit", TEXT), ("seq", SEQ), ("kind", TEXT), ("engine", INTEGER)];

    const ARRIVAL: Fields =
        &[("partition", PARTITION), ("offset", COUNT), ("arrived_ms", MILLISECONDS)];
    const FIGURES: Form = Object(&[
        ("meter", FIGURE), ("reserve", FIGURE), ("contributed", FIGURE), ("house", FIGURE),
        ("awarded", FIGURE),
    ]);
    const LINKS: Fields = &[("prev", LINK), ("prev_table", LINK)];

    pub const GENESIS: &[Fields] = &[HEAD, &[
        ("secret", HEX),
        ("source", Nullable(&Object(&[
            ("partition", PARTITION), ("partitions", PARTITION),
            ("topic_ids", Map(|_| true, &TEXT)),
        ]))),
    ]];

    const RECORD: Fields = &[
        ("rules", LINK), ("controls", Optional(&LINK)), ("key", MAYBE_TEXT),
        ("forwarded", Optional(&Nullable(&Object(ARRIVAL)))),
    ];

    pub const EVENT: &[Fields] = &[HEAD, LINKS, RECORD, &[
        ("round", Nullable(&TEXT)), ("prev_player", Optional(&LINK)), ("type", TEXT), ("id", TEXT),
        ("verdict", Test(is_word::<Ruling>)), ("code", Nullable(&Test(is_word::<Code>))),
        ("caused", COUNT), ("warning", MAYBE_TEXT), ("text", TEXT),
        ("partition", Optional(&Nullable(&PARTITION))), ("offset", Optional(&Nullable(&COUNT))),
        ("arrived_ms", Optional(&Nullable(&MILLISECONDS))),
    ]];

    pub const MALFORMED: &[Fields] = &[HEAD, RECORD, ARRIVAL, &[
        ("round", NULL), ("type", NULL), ("id", NULL),
        ("verdict", Test(|value| value.string() == Some("refused"))), ("code", TEXT),
        ("caused", Between(0, 0)),
        ("reason", Test(|value| value.string().is_some_and(|reason| !reason.is_empty()))),
        ("text", Nullable(&TEXT)),
        ("base64", Optional(&Nullable(&Test(|it| bytes_in(it).is_some())))),
        ("length", Optional(&Nullable(&COUNT))), ("sha256", Optional(&Nullable(&HEX))),
    ]];

    pub const JACKPOT: &[Fields] = &[HEAD, LINKS, &[
        ("round", NULL), ("cause", SEQ), ("rules", SEQ), ("currency", TEXT),
        ("decimals", Between(0, 30)), ("before", FIGURES), ("after", FIGURES),
    ]];

    pub const REVISION: &[Fields] = &[HEAD, LINKS, &[
        ("round", TEXT), ("cause", SEQ), ("revision", SEQ),
        ("action", Test(|it| matches!(it.string(), Some("settlement" | "resettlement" | "void")))),
        ("round_rules", SEQ), ("rules", SEQ), ("seed", INTEGER), ("ceiling", Nullable(&INTEGER)),
        ("players", COUNT), ("progressive_bets", COUNT),
        ("awards", Map(
            |line| Hand::from_word(line).is_some(),
            &Object(&[("meter", FIGURE), ("winners", SEQ), ("share", INTEGER)]),
        )),
        ("before", FIGURES), ("after", FIGURES), ("movement", FIGURES),
    ]];

    const LINE: Form = Object(&[
        ("bet", Test(is_word::<Bet>)), ("debit", TEXT), ("stake", INTEGER), ("returned", INTEGER),
        ("outcome", Test(is_word::<Outcome>)), ("prize", MAYBE_TEXT),
        ("from_meter", Optional(&Nullable(&INTEGER))),
    ]);

    pub const INSTRUCTION: &[Fields] = &[HEAD, LINKS, &[
        ("round", TEXT), ("prev_player", SEQ), ("cause", SEQ),
        ("instruction", Object(&[
            ("v", INTEGER), ("id", TEXT), ("seq", SEQ), ("kind", Test(is_word::<InstructionKind>)),
            ("pit", TEXT), ("table", Nullable(&TEXT)), ("round", TEXT), ("operator", TEXT),
            ("player", TEXT), ("currency", TEXT), ("revision", INTEGER), ("amount", INTEGER),
            ("staked", INTEGER), ("returned", INTEGER), ("lines", List(&LINE)),
            ("reason", Nullable(&TEXT)), ("at", Test(|it| it.string().is_some_and(is_time))),
            ("withheld", Optional(&INTEGER)), ("hold", MAYBE_TEXT),
        ])),
    ]];

    pub const FORWARD: &[Fields] =
        &[HEAD, ARRIVAL, &[("to_pit", TEXT), ("to_partition", PARTITION)]];
}

/// Checks an entry's fields, other than its `hash`. An error is the path of one that is wrong.
pub fn check(kind: Kind, entry: &Json) -> Result<(), String> {
    let is_malformed = entry.get("code").and_then(Json::string) == Some(Code::Malformed.word());
    let groups = match kind {
        Kind::Genesis => tables::GENESIS,
        Kind::Event if is_malformed => tables::MALFORMED,
        Kind::Event => tables::EVENT,
        Kind::Jackpot => tables::JACKPOT,
        Kind::Revision => tables::REVISION,
        Kind::Instruction => tables::INSTRUCTION,
        Kind::Forward => tables::FORWARD,
    };
    check_object(groups, entry).map_err(|path| path.trim_start_matches('.').to_owned())
}

fn check_object(groups: &[Fields], object: &Json) -> Result<(), String> {
    let fields = || groups.iter().copied().flatten();
    for (name, value) in object.members().ok_or_else(String::new)? {
        let form = fields().find(|(known, _)| known == name).ok_or_else(String::new);
        form.and_then(|(_, form)| form.check(value)).map_err(|path| format!(".{name}{path}"))?;
    }
    let missing =
        fields().find(|(name, form)| !matches!(form, Optional(_)) && object.get(name).is_none());
    missing.map_or(Ok(()), |(name, _)| Err(format!(".{name}")))
}

impl Form {
    fn check(&self, value: &Json) -> Result<(), String> {
        let require = |holds: bool| if holds { Ok(()) } else { Err(String::new()) };
        match *self {
            Test(test) => require(test(value)),
            Between(least, most) => {
                require(value.integer::<i64>().is_some_and(|it| (least..=most).contains(&it)))
            }
            Object(fields) => check_object(&[fields], value),
            List(form) => {
                let mut items = value.items().ok_or_else(String::new)?.iter().enumerate();
                items
                    .try_for_each(|(at, it)| form.check(it).map_err(|path| format!("[{at}]{path}")))
            }
            Map(is_name, form) => {
                value.members().ok_or_else(String::new)?.iter().try_for_each(|(name, value)| {
                    let checked = require(is_name(name)).and_then(|()| form.check(value));
                    checked.map_err(|path| format!(".{name}{path}"))
                })
            }
            Nullable(_) if value.is_null() => Ok(()),
            Nullable(form) | Optional(form) => form.check(value),
        }
    }
}

fn is_word<W: Word>(value: &Json) -> bool {
    value.string().and_then(W::from_word).is_some()
}

/// Base64 whose unused bits are not 0 is only spelt otherwise.
pub fn bytes_in(value: &Json) -> Option<Vec<u8>> {
    let config = PAD.with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(value.string()?).ok()
}

pub fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_figure(text: &str) -> bool {
    let are_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.strip_prefix('-').unwrap_or(text).split_once('.').is_some_and(|(whole, places)| {
        (1..=200).contains(&whole.len())
            && places.len() == 4
            && are_digits(whole)
            && are_digits(places)
    })
}

fn is_time(text: &str) -> bool {
    let (lowest, highest) = (b"2000-00-00T00:00:00.000000Z", b"2199-19-39T29:59:59.999999Z");
    let fits = |((byte, low), high): ((u8, &u8), &u8)| (*low..=*high).contains(&byte);
    text.len() == lowest.len()
        && text.bytes().zip(lowest).zip(highest).all(fits)
        && ("01"..="12").contains(&&text[5..7])
}
