//! Unpacks zstd frames in bounded memory, whatever they claim.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};
use zstd_safe::{DCtx, DParameter, InBuffer, OutBuffer, ResetDirective};

use super::documents::Span;

const LARGEST_FRAME: u64 = 256 << 20;
/// No entry is half as long.
const LONGEST_LINE: usize = 2 << 20;
/// A usual frame fits in one piece, and zstd then needs no window of its own.
const PIECE: usize = 1 << 19;
/// A frame may cost its whole size in memory, so threads take turns with any that is larger.
const USUAL_FRAME: u64 = 4 << 20;
static TURN: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub enum Flaw {
    /// What is wrong with the file, to follow its name.
    Wrong(String),
    Unreadable(io::Error),
}

impl From<io::Error> for Flaw {
    fn from(cause: io::Error) -> Self {
        Self::Unreadable(cause)
    }
}

impl From<&str> for Flaw {
    fn from(problem: &str) -> Self {
        Self::Wrong(problem.to_owned())
    }
}

#[derive(Default)]
pub struct Unpacker {
    context: DCtx<'static>,
    packed: Vec<u8>,
    unpacked: Vec<u8>,
}

/// What an entries file is made of. A block follows its lines.
pub enum Part<'a> {
    Line(&'a [u8]),
    Block { span: Span, lines: u64 },
}

impl Unpacker {
    /// Reads the frame of a page or of the state, which must be just this span.
    pub fn with_frame<T>(
        &mut self,
        file: &File,
        span: Span,
        read: impl FnOnce(&[u8]) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        let misplaced = "has a frame that is not where, or not what, it is said to be";
        // One that runs past the end of its file ends there.
        let rest = file.metadata()?.len().checked_sub(span.offset).ok_or(misplaced)?;
        let span = Span { length: span.length.min(rest), ..span };
        let mut frames = Frames::new(self, file, span.offset, span.length)?;
        let size = frames.next_size()?.ok_or(misplaced)?;
        frames.unpacker.unpacked.reserve_exact(size + 1);
        if frames.unpack(|_| Ok(()))? != span {
            return Err(misplaced.into());
        }
        read(&frames.unpacker.unpacked)
    }

    /// Reads an entries file, which must have `count` lines if that is known.
    pub fn entries(
        &mut self,
        file: &File,
        count: Option<u64>,
        mut take: impl FnMut(Part),
    ) -> Result<(), Flaw> {
        let miscounted = "does not have as many lines as its manifest says";
        let (mut frames, mut total) = (Frames::new(self, file, 0, u64::MAX)?, 0);
        while frames.next_size()?.is_some() {
            let before = total;
            let span = frames.unpack(|text| {
                let mut start = 0;
                for end in memchr::memchr_iter(b'\n', text) {
                    total += 1;
                    if count.is_some_and(|count| total > count) {
                        return Err(miscounted.into());
                    }
                    take(Part::Line(&text[start..end]));
                    start = end + 1;
                }
                text.drain(..start);
                if text.len() > LONGEST_LINE {
                    return Err("has a line that is longer than any entry".into());
                }
                text.reserve(PIECE);
                Ok(())
            })?;
            if total == before || !frames.unpacker.unpacked.is_empty() {
                return Err("has a frame that is not one or more whole lines".into());
            }
            take(Part::Block { span, lines: total - before });
        }
        if count.is_some_and(|count| total != count) { Err(miscounted.into()) } else { Ok(()) }
    }
}

struct Frames<'a> {
    unpacker: &'a mut Unpacker,
    source: Take<&'a File>,
    /// Where the next byte lies in the file, and among the packed bytes that are in hand.
    offset: u64,
    start: usize,
    turn: Option<MutexGuard<'static, ()>>,
}

impl<'a> Frames<'a> {
    fn new(
        unpacker: &'a mut Unpacker,
        mut file: &'a File,
        offset: u64,
        length: u64,
    ) -> Result<Self, Flaw> {
        file.seek(SeekFrom::Start(offset))?;
        let Unpacker { context, packed, unpacked } = unpacker;
        packed.clear();
        unpacked.clear();
        unpacked.reserve(PIECE);
        context.reset(ResetDirective::SessionOnly).map_err(damaged)?;
        // A window never takes more memory than its frame's stated size.
        context.set_parameter(DParameter::WindowLogMax(30)).map_err(damaged)?;
        Ok(Self { unpacker, source: file.take(length), offset, start: 0, turn: None })
    }

    /// The size that the next frame states, unless the file has ended.
    fn next_size(&mut self) -> Result<Option<usize>, Flaw> {
        self.fill()?;
        let header = &self.unpacker.packed[self.start..];
        if header.is_empty() {
            return Ok(None);
        }
        let size = zstd_safe::get_frame_content_size(header).ok().flatten();
        let size = size.filter(|&size| size <= LARGEST_FRAME);
        let size = size.ok_or("has what is no zstd frame with a stated size of at most 256 MiB")?;
        if size > USUAL_FRAME && self.turn.is_none() {
            self.turn = Some(TURN.lock().unwrap_or_else(PoisonError::into_inner));
        }
        Ok(Some(size as usize))
    }

    /// Appends the next frame to the unpacked bytes. `take` may remove some after each piece.
    fn unpack(
        &mut self,
        mut take: impl FnMut(&mut Vec<u8>) -> Result<(), Flaw>,
    ) -> Result<Span, Flaw> {
        let (offset, mut hasher) = (self.offset, Sha256::new());
        loop {
            let Unpacker { context, packed, unpacked } = &mut *self.unpacker;
            let (packed, before) = (&packed[self.start..], unpacked.len());
            let mut input = InBuffer::around(packed);
            let mut output = OutBuffer::around_pos(unpacked, before);
            let wanted = context.decompress_stream(&mut output, &mut input).map_err(damaged)?;
            let is_stuck = input.pos() == 0 && output.pos() == before;
            hasher.update(&packed[..input.pos()]);
            self.start += input.pos();
            self.offset += input.pos() as u64;
            take(unpacked)?;
            if wanted == 0 {
                let (length, hash) = (self.offset - offset, hasher.finalize().into());
                return Ok(Span { offset, length, hash });
            } else if is_stuck {
                return Err("has a frame that is cut short, or is longer than it states".into());
            }
            self.fill()?;
        }
    }

    fn fill(&mut self) -> io::Result<()> {
        let packed = &mut self.unpacker.packed;
        if packed.len() - self.start < PIECE / 4 {
            packed.drain(..std::mem::take(&mut self.start));
            self.source.by_ref().take(PIECE as u64).read_to_end(packed)?;
        }
        Ok(())
    }
}

impl Drop for Frames<'_> {
    fn drop(&mut self) {
        if self.turn.is_some() {
            *self.unpacker = Unpacker::default();
        }
    }
}

fn damaged(code: usize) -> Flaw {
    Flaw::Wrong(format!("has a damaged frame: {}", zstd_safe::get_error_name(code)))
}
