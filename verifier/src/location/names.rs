//! Where a location's files lie, and reading them. Whatever has another name is ignored.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::findings::{Error, Finding};
use crate::proofs::Hash;

pub const ENTRIES: &str = ".jsonl.zst";
pub const INDEX: &str = ".index";
pub const MANIFEST: &str = ".manifest.json";

/// A folder of numbered files, such as one pit's volumes.
#[derive(Debug, Clone)]
pub struct Series(PathBuf);

impl Series {
    pub fn of_volumes(location: &Path, pit: &str) -> Self {
        Self(location.join("pits").join(escaped(pit)))
    }

    pub fn of_cosigned(location: &Path, pit: &str) -> Self {
        Self(location.join("cosigned").join(escaped(pit)))
    }

    pub fn of_watermarks(location: &Path, topic: &str, partition: u32) -> Self {
        Self(location.join("watermarks").join(escaped(topic)).join(partition.to_string()))
    }

    pub fn path(&self, number: u64, ending: &str) -> PathBuf {
        self.0.join(format!("{:06}/{number:08}{ending}", number / 100))
    }

    /// The numbers that have a file with any of these endings.
    pub fn numbers(&self, endings: &[&str]) -> Result<BTreeSet<u64>, Error> {
        let mut numbers = BTreeSet::new();
        for folder in names_in(&self.0)? {
            let Some(hundreds) = digits(&folder, 6) else { continue };
            let names = names_in(&self.0.join(folder))?;
            let stems = names
                .iter()
                .filter_map(|name| endings.iter().find_map(|ending| name.strip_suffix(ending)));
            let found = stems.filter_map(|stem| digits(stem, 8));
            numbers.extend(found.filter(|&number| number > 0 && number / 100 == hundreds));
        }
        Ok(numbers)
    }
}

fn digits(text: &str, count: usize) -> Option<u64> {
    let fits = text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| fits)
}

/// The pits or topics that have a folder in this one.
pub fn folders_in(folder: &Path) -> Result<BTreeSet<String>, Error> {
    let folders = names_in(folder)?.into_iter().filter(|name| folder.join(name).is_dir());
    Ok(folders.filter_map(|name| unescaped(&name).filter(|it| escaped(it) == name)).collect())
}

pub fn partitions_of(location: &Path, topic: &str) -> Result<BTreeSet<u32>, Error> {
    let names = folders_in(&location.join("watermarks").join(escaped(topic)))?.into_iter();
    Ok(names
        .filter_map(|name| name.parse().ok().filter(|it: &u32| it.to_string() == name))
        .collect())
}

fn names_in(folder: &Path) -> Result<Vec<String>, Error> {
    let files = folder.read_dir().and_then(|files| files.collect::<io::Result<Vec<_>>>());
    let files = if_there(folder, files)?.unwrap_or_default();
    Ok(files.iter().filter_map(|file| file.file_name().into_string().ok()).collect())
}

fn escaped(name: &str) -> String {
    let spell = |(place, character): (usize, char)| match character {
        '.' if place > 0 && place + 1 < name.len() => character.to_string(),
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '-' => character.to_string(),
        _ => format!("~{:02x}", u32::from(character)),
    };
    name.char_indices().map(spell).collect()
}

fn unescaped(name: &str) -> Option<String> {
    let mut parts = name.split('~');
    let start = parts.next()?.to_owned();
    parts.try_fold(start, |so_far, part| {
        let (hex, rest) = part.split_at_checked(2)?;
        Some(format!("{so_far}{}{rest}", char::from(u8::from_str_radix(hex, 16).ok()?)))
    })
}

fn if_there<T>(path: &Path, outcome: io::Result<T>) -> Result<Option<T>, Error> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
            Ok(None)
        }
        Err(cause) => Err(unreadable(path, cause)),
    }
}

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Unfinished(format!("{} cannot be read: {cause}.", path.display()))
}

/// `None` if it is missing. A pipe or a device is never opened, since that could wait for ever.
pub fn open(path: &Path) -> Result<Option<File>, Error> {
    match if_there(path, path.metadata())? {
        Some(metadata) if !metadata.is_file() => Err(unreadable(path, "it is not a plain file")),
        Some(_) => if_there(path, File::open(path)),
        None => Ok(None),
    }
}

/// A small file. Of one that has more bytes than `most`, just one more is read.
pub fn read(path: &Path, most: usize) -> Result<Option<Vec<u8>>, Error> {
    let Some(file) = open(path)? else { return Ok(None) };
    let mut bytes = Vec::with_capacity(4096);
    file.take(most as u64 + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(path, cause))?;
    Ok(Some(bytes))
}

/// Whether a file has just this many bytes, and this hash.
pub fn has_contents(mut file: &File, length: u64, hash: &Hash) -> io::Result<bool> {
    if file.metadata()?.len() != length {
        return Ok(false);
    }
    let (mut hasher, mut piece) = (Sha256::new(), Vec::with_capacity(1 << 16));
    while file.by_ref().take(1 << 16).read_to_end(&mut piece)? > 0 {
        hasher.update(&piece);
        piece.clear();
    }
    Ok(hasher.finalize()[..] == *hash)
}

/// `problem` goes on from the file's name.
pub fn tampered(path: &Path, problem: impl std::fmt::Display) -> Finding {
    Finding::tampered(format!("{} {problem}.", path.display()))
}

pub fn missing(path: &Path) -> Finding {
    tampered(path, "is missing")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_folder() {
        for (name, folder) in [("stray:0", "stray~3a0"), ("..", "~2e~2e"), ("a./~", "a.~2f~7e")] {
            assert_eq!(escaped(name), folder);
            assert_eq!(unescaped(folder).as_deref(), Some(name));
        }
    }
}
