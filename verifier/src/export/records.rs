//! Finds the records of an export: its lines, or the objects of JSON that a tool has laid out anew.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read};
use std::ops::Range;

use memchr::{memchr, memchr2};

use super::Fault;
use super::source::read_fault;
use crate::encoding::BYTE_ORDER_MARK;
use crate::entries::START;
use crate::findings::Finding;
use crate::json::{Dialect, Json};

/// No entry is half as long.
const LONGEST: usize = 2 << 20;
const PIECE: usize = 1 << 18;

#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub bytes: &'a [u8],
    /// Where it starts in the text, if it has one line feed, and that directly after it.
    pub line_at: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Start,
    Records,
    InArray,
    AfterArray,
}

pub struct Records<'a> {
    text: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// The part of the buffer that is still to be looked at.
    unread: Range<usize>,
    /// Where the buffer starts in the text.
    offset: u64,
    has_ended: bool,
    /// There is no line feed from here back to the unread part's start.
    searched_to: u64,
    stage: Stage,
    /// The later parts of a line that carriage returns divide.
    parts: VecDeque<Range<usize>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a mut dyn Read) -> Self {
        Self {
            text,
            buffer: Vec::new(),
            unread: 0..0,
            offset: 0,
            has_ended: false,
            searched_to: 0,
            stage: Stage::Start,
            parts: VecDeque::new(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>, Fault> {
        if let Some(part) = self.parts.pop_front() {
            return Ok(Some(Record { bytes: &self.buffer[part], line_at: None }));
        }
        loop {
            self.skip_blanks()?;
            self.stage = match (self.stage, self.unread()) {
                (Stage::InArray, []) => {
                    return Err(Finding::incomplete("The export's array is cut short.").into());
                }
                (_, []) => return Ok(None),
                (Stage::AfterArray, _) => return Err(Fault::Bad),
                (Stage::InArray, [b'{', ..]) => return self.object().map(Some),
                (Stage::InArray, [b',', ..]) => Stage::InArray,
                (Stage::InArray, [b']', ..]) => Stage::AfterArray,
                (_, [b'{', ..]) => break,
                (Stage::Start, [b'[', next, ..])
                    if next.is_ascii_alphanumeric() || *next == b'_' =>
                {
                    return Err(self.other_text()?);
                }
                (Stage::Start, [b'[', ..]) => Stage::InArray,
                _ => return Err(self.other_text()?),
            };
            self.unread.start += 1;
        }
        self.stage = Stage::Records;
        match self.entry_line()? {
            Some(length) => Ok(Some(self.line(length))),
            None => self.object().map(Some),
        }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Reads more of the text, and says whether there was any.
    fn fill(&mut self) -> Result<bool, Fault> {
        if self.buffer.len() - self.unread.end < PIECE / 4 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.offset += self.unread.start as u64;
            self.unread = 0..self.unread.len();
            self.buffer.resize(self.buffer.len().max(self.unread.end + PIECE), 0);
        }
        while !self.has_ended {
            match self.text.read(&mut self.buffer[self.unread.end..]) {
                Ok(0) => self.has_ended = true,
                Ok(count) => {
                    self.unread.end += count;
                    return Ok(true);
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(read_fault(cause)),
            }
        }
        Ok(false)
    }

    /// Afterwards, enough is at hand to tell what comes next.
    fn skip_blanks(&mut self) -> Result<(), Fault> {
        loop {
            while self.unread.len() < START.len() && self.fill()? {}
            self.unread.start += match self.unread() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                rest if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                _ => return Ok(()),
            };
        }
    }

    /// The length of the line that comes next, if it starts and ends as an entry does.
    fn entry_line(&mut self) -> Result<Option<usize>, Fault> {
        while self.unread().starts_with(START) {
            let start = self.offset + self.unread.start as u64;
            let searched = self.searched_to.saturating_sub(start) as usize;
            let found = memchr(b'\n', &self.unread()[searched..]).map(|more| searched + more);
            self.searched_to = start + found.unwrap_or(self.unread.len()) as u64;
            if let Some(length) = found {
                let ends_well = matches!(self.unread()[..length], [.., b'}'] | [.., b'}', b'\r']);
                return Ok((ends_well && length <= LONGEST).then_some(length));
            }
            if self.unread.len() > LONGEST || !self.fill()? {
                break;
            }
        }
        Ok(None)
    }

    fn line(&mut self, length: usize) -> Record<'_> {
        let (start, end) = (self.unread.start, self.unread.start + length);
        self.unread.start = end + 1;
        let Some(first) = memchr(b'\r', &self.buffer[start..end]) else {
            return Record {
                bytes: &self.buffer[start..end],
                line_at: Some(self.offset + start as u64),
            };
        };
        let mut next = start + first + 1;
        while next < end {
            let length = memchr(b'\r', &self.buffer[next..end]).unwrap_or(end - next);
            self.parts.extend((length > 0).then_some(next..next + length));
            next += length + 1;
        }
        Record { bytes: &self.buffer[start..start + first], line_at: None }
    }

    /// The record up to the brace that matches the one that comes next.
    fn object(&mut self) -> Result<Record<'_>, Fault> {
        let (mut length, mut depth, mut in_string, mut is_escaped) = (0, 0_usize, false, false);
        while length == 0 || depth > 0 {
            if length == LONGEST {
                return Err(Fault::of_no_entry(self.unread()));
            }
            if length == self.unread.len() && !self.fill()? {
                return Err(unmatched(self.unread()));
            }
            match self.buffer[self.unread.start + length] {
                _ if is_escaped => is_escaped = false,
                b'\\' if in_string => is_escaped = true,
                b'"' => in_string = !in_string,
                b'{' if !in_string => depth += 1,
                b'}' if !in_string => depth -= 1,
                _ => {}
            }
            length += 1;
        }
        self.unread.start += length;
        Ok(Record {
            bytes: &self.buffer[self.unread.start - length..self.unread.start],
            line_at: None,
        })
    }

    fn other_text(&mut self) -> Result<Fault, Fault> {
        let has_line_end = |text: &[u8]| memchr2(b'\r', b'\n', text).is_some();
        let mut searched = 0;
        while self.unread.len() <= LONGEST && !has_line_end(&self.unread()[searched..]) {
            searched = self.unread.len();
            if !self.fill()? {
                return Ok(Fault::Cut { is_of_entry: false });
            }
        }
        Ok(Fault::of_no_entry(self.unread()))
    }
}

fn unmatched(rest: &[u8]) -> Fault {
    let ends_too_soon = Json::parse(&String::from_utf8_lossy(rest), Dialect::PLAIN)
        .is_err_and(|it| it.ends_too_soon());
    if ends_too_soon || !rest.contains(&b'\n') {
        Fault::Cut { is_of_entry: rest.starts_with(START) }
    } else {
        Fault::of_no_entry(rest)
    }
}
