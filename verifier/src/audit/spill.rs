use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::findings::Error;

/// A small audit never touches the disk.
const HELD_IN_MEMORY: usize = 1 << 20;
const HEADER: usize = size_of::<u64>();

/// Pieces of bytes that are put aside in a temporary file, which goes when this does.
#[derive(Debug, Default)]
pub struct Spill {
    file: Option<File>,
    written: u64,
    /// What follows the file's bytes.
    unwritten: Vec<u8>,
}

impl Spill {
    /// Returns where the piece lies.
    pub fn put(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> Result<u64, Error> {
        let start = self.unwritten.len();
        let place = self.written + start as u64;
        self.unwritten.extend([0; HEADER]);
        write(&mut self.unwritten).map_err(failure)?;
        let length = (self.unwritten.len() - start - HEADER) as u64;
        self.unwritten[start..start + HEADER].copy_from_slice(&length.to_le_bytes());
        if self.unwritten.len() >= HELD_IN_MEMORY {
            self.flush().map_err(failure)?;
        }
        Ok(place)
    }

    pub fn get(&mut self, place: u64) -> Result<Vec<u8>, Error> {
        let piece = match (&mut self.file, place.checked_sub(self.written)) {
            (Some(file), None) => read_piece(file, place),
            (_, start) => read_piece(io::Cursor::new(&self.unwritten), start.unwrap_or(0)),
        };
        piece.map_err(failure)
    }

    fn flush(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::End(0))?;
        file.write_all(&self.unwritten)?;
        self.written += self.unwritten.len() as u64;
        self.unwritten.clear();
        self.unwritten.shrink_to(2 * HELD_IN_MEMORY);
        Ok(())
    }
}

fn read_piece(mut source: impl Read + Seek, place: u64) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER];
    source.seek(SeekFrom::Start(place))?;
    source.read_exact(&mut header)?;
    let mut piece = vec![0; u64::from_le_bytes(header) as usize];
    source.read_exact(&mut piece).map(|()| piece)
}

pub fn failure(cause: impl std::fmt::Display) -> Error {
    let folder = std::env::temp_dir();
    Error::Unfinished(format!(
        "A temporary file in {} cannot be used: {cause}. Set TMPDIR to a folder that has room.",
        folder.display()
    ))
}
