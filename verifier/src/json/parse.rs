use std::borrow::Cow;
use std::fmt;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Json, Member};

/// No value lies within more containers than this, which also keeps the stack small.
const DEEPEST: usize = 200;

/// What is allowed, where readers of JSON differ.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    containers: usize,
    repeated_names: bool,
    non_finite: bool,
}

impl Dialect {
    pub const EVENT: Self = Self { containers: 16, ..Self::UNIQUE };
    /// RFC 8259, with no name twice in an object.
    pub const UNIQUE: Self = Self { repeated_names: false, ..Self::PLAIN };
    /// RFC 8259.
    pub const PLAIN: Self = Self { non_finite: false, ..Self::LOOSE };
    /// For finding the pit of a malformed record.
    pub const LOOSE: Self = Self { containers: usize::MAX, repeated_names: true, non_finite: true };
}

#[derive(Debug)]
pub enum SyntaxError {
    Grammar(Box<JiterError>),
    RepeatedName(String),
    TooDeep,
}

impl SyntaxError {
    /// Whether the text is the start of valid JSON.
    pub fn ends_too_soon(&self) -> bool {
        use JsonErrorType::*;
        let Self::Grammar(error) = self else { return false };
        matches!(
            error.error_type,
            JiterErrorType::JsonError(
                EofWhileParsingList
                    | EofWhileParsingObject
                    | EofWhileParsingString
                    | EofWhileParsingValue
            )
        )
    }
}

impl From<JiterError> for SyntaxError {
    fn from(error: JiterError) -> Self {
        Self::Grammar(Box::new(error))
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Grammar(error) => write!(formatter, "it is not valid JSON: {error}"),
            Self::RepeatedName(name) => write!(formatter, "it has the name \"{name}\" twice"),
            Self::TooDeep => write!(formatter, "it is nested too deeply"),
        }
    }
}

impl<'a> Json<'a> {
    pub fn parse(source: &'a str, dialect: Dialect) -> Result<Self, SyntaxError> {
        let tokens = Jiter::new(source.as_bytes());
        let tokens = if dialect.non_finite { tokens.with_allow_inf_nan() } else { tokens };
        let mut parser = Parser { source, tokens, dialect };
        let first = parser.tokens.peek()?;
        let value = parser.value(first, 0)?;
        parser.tokens.finish()?;
        Ok(value)
    }
}

struct Parser<'a> {
    source: &'a str,
    tokens: Jiter<'a>,
    dialect: Dialect,
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn value(&mut self, first: Peek, depth: usize) -> Result<Json<'a>, SyntaxError> {
        Ok(match first {
            _ if depth > DEEPEST => return Err(SyntaxError::TooDeep),
            Peek::String => Json::String(borrow(self.source, self.tokens.known_str()?)),
            Peek::Array | Peek::Object if depth >= self.dialect.containers => {
                return Err(SyntaxError::TooDeep);
            }
            Peek::Array => Json::Array(self.items(depth + 1)?),
            Peek::Object => Json::Object(self.members(depth + 1)?),
            Peek::True | Peek::False => Json::Flag(self.tokens.known_bool(first)?),
            Peek::Null => self.tokens.known_null().map(|()| Json::Null)?,
            _ => {
                let start = self.tokens.current_index();
                self.tokens.known_number_bytes(first)?;
                Json::Number(&self.source[start..self.tokens.current_index()])
            }
        })
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Json<'a>>, SyntaxError> {
        let mut items = Vec::new();
        let mut next = self.tokens.known_array()?;
        while let Some(first) = next {
            items.push(self.value(first, depth)?);
            next = self.tokens.array_step()?;
        }
        Ok(items)
    }

    fn members(&mut self, depth: usize) -> Result<Vec<Member<'a>>, SyntaxError> {
        let source = self.source;
        // Room for any bet, so that the commonest object is allocated once.
        let mut members = Vec::with_capacity(if depth == 1 { 16 } else { 0 });
        let mut next = self.tokens.known_object()?.map(|name| borrow(source, name));
        while let Some(name) = next {
            let first = self.tokens.peek()?;
            members.push((name, self.value(first, depth)?));
            next = self.tokens.next_key()?.map(|name| borrow(source, name));
        }
        if !self.dialect.repeated_names
            && let Some(name) = repeated_name(&members)
        {
            return Err(SyntaxError::RepeatedName(name.to_owned()));
        }
        Ok(members)
    }
}

/// The tokenizer lends a string only until its next step, even one that lies in the source.
#[inline(always)]
fn borrow<'a>(source: &'a str, string: &str) -> Cow<'a, str> {
    let start = string.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
    match source.get(start..start.wrapping_add(string.len())) {
        Some(same) => Cow::Borrowed(same),
        None => Cow::Owned(string.to_owned()),
    }
}

fn repeated_name<'m>(members: &'m [Member]) -> Option<&'m str> {
    let mut names = members.iter().map(|(name, _)| &**name);
    if members.len() > 32 {
        let mut seen = std::collections::BTreeSet::new();
        return names.find(|name| !seen.insert(*name));
    }
    // Names that differ in their length or first letter need not be compared.
    let mut marks = 0_u128;
    names.enumerate().find_map(|(position, name)| {
        let letter = usize::from(name.bytes().next().unwrap_or(0));
        let mark = 1 << ((letter + 27 * (name.len() % 128)) % 128);
        let may_repeat = marks & mark != 0;
        marks |= mark;
        (may_repeat && members[..position].iter().any(|(other, _)| other == name)).then_some(name)
    })
}
