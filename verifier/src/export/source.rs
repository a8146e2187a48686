//! An export's text, whatever its compression and encoding.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;

use flate2::bufread::GzDecoder;
use memchr::memmem;

use super::Fault;
use crate::encoding::Transcoder;
use crate::entries::{START, skim};
use crate::findings::{Error, Finding};

const GZIP: &[u8] = b"\x1f\x8b";
const SQLITE: &[u8] = b"SQLite format 3\0";
const PIECE: usize = 1 << 16;

type Stream = Box<dyn Read>;

pub struct Source {
    /// For sentences about it.
    pub(super) name: String,
    /// In UTF-8, unless it is damaged.
    pub(super) text: Stream,
    /// The file once more, if parts of the text can be read from it again, and that may help.
    pub(super) plain_file: Option<Mutex<File>>,
    is_gzip_file: bool,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| unreadable(&name, cause))?;
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        let (mut source, packing) = Self::unpacked(name, Box::new(file))?;
        if is_regular && path.metadata().is_ok_and(|metadata| metadata.len() == 1) {
            let cut = io::Error::new(io::ErrorKind::UnexpectedEof, "it has only one byte");
            source.text = Box::new(Damaged(Some(cut)));
        }
        source.is_gzip_file = is_regular && packing.is_gzip;
        if is_regular && !packing.is_gzip && !packing.is_transcoded {
            let file = File::open(path).ok();
            source.plain_file =
                file.filter(|it| !ends_with_first_pit(it).unwrap_or(false)).map(Mutex::new);
        }
        Ok(source)
    }

    /// One that can be read only once, such as a pipe.
    pub fn stream(name: &str, stream: impl Read + 'static) -> Result<Self, Error> {
        Self::unpacked(name.to_owned(), Box::new(stream)).map(|(source, _)| source)
    }

    fn unpacked(name: String, stream: Stream) -> Result<(Self, Packing), Error> {
        let (start, mut text) = peek(stream).map_err(|cause| unreadable(&name, cause))?;
        if start == SQLITE {
            return Err(Error::BadInput(format!(
                "{name} is a ledger file, which only Roundproof reads. Export it: \
                 roundproof export entries --ledger FILE | roundproof-verify audit -"
            )));
        }
        let is_gzip = start.starts_with(GZIP);
        let mut transcoder = Transcoder::for_start(&start).filter(|_| !is_gzip);
        if is_gzip {
            text = Box::new(Members(Some(GzDecoder::new(BufReader::with_capacity(PIECE, text)))));
            (transcoder, text) = match peek(text) {
                Ok((start, text)) => (Transcoder::for_start(&start), text),
                Err(damage) => (None, Box::new(Damaged(Some(damage))) as Stream),
            };
        }
        let packing = Packing { is_gzip, is_transcoded: transcoder.is_some() };
        if let Some(transcoder) = transcoder {
            text = Box::new(Transcoded { source: text, transcoder, text: Cursor::default() });
        }
        Ok((Self { name, text, plain_file: None, is_gzip_file: false }, packing))
    }

    /// Damage anywhere in a gzip file outranks any other fault, which it may have caused.
    pub(super) fn damage_ahead(&mut self) -> Option<Fault> {
        let rest = self.is_gzip_file.then(|| io::copy(&mut self.text, &mut io::sink()))?;
        rest.err().map(read_fault)
    }
}

struct Packing {
    is_gzip: bool,
    is_transcoded: bool,
}

/// Then its pits do not follow one another, and reading ahead for the next would only cost time.
fn ends_with_first_pit(mut file: &File) -> io::Result<bool> {
    let (mut start, mut end) = (vec![0; PIECE], vec![0; PIECE]);
    file.read_exact(&mut start)?;
    file.seek(SeekFrom::End(-(PIECE as i64)))?;
    file.read_exact(&mut end)?;
    Ok(memmem::rfind(&end, START).is_some_and(|last| skim::pit(&end[last..]) == skim::pit(&start)))
}

fn unreadable(name: &str, cause: io::Error) -> Error {
    Error::BadInput(format!("{name} cannot be read: {cause}."))
}

pub(super) fn read_fault(cause: io::Error) -> Fault {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match cause.kind() {
        InvalidData | InvalidInput | UnexpectedEof => Finding::incomplete(format!(
            "The export is damaged or cut short: {cause}. Copy it again."
        ))
        .into(),
        _ => Error::Unfinished(format!("The export cannot be read to its end: {cause}.")).into(),
    }
}

/// A stream's first bytes, and the whole stream.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(SQLITE.len() as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// The members of a gzip file, each of which zero bytes may follow.
struct Members(Option<GzDecoder<BufReader<Stream>>>);

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let count @ 1.. = member.read(buffer)? {
                return Ok(count);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.buffer().is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}

/// Gives its error when it is read, so that this becomes a finding as later damage would.
struct Damaged(Option<io::Error>);

impl Read for Damaged {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

struct Transcoded {
    source: Stream,
    transcoder: Transcoder,
    text: Cursor<Vec<u8>>,
}

impl Read for Transcoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && !self.transcoder.has_ended() {
            let (mut piece, mut text) = (vec![0; PIECE], Vec::new());
            match self.source.read(&mut piece)? {
                0 => self.transcoder.finish(&mut text),
                count => self.transcoder.feed(&piece[..count], &mut text),
            }
            self.text = Cursor::new(text);
        }
        self.text.read(buffer)
    }
}
