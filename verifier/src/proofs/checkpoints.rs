use super::keys::{KeyId, is_key_name};
use super::{Hash, LARGEST_NOTE, VerifierKey, from_base64};
use crate::findings::{Difference, Finding};
use crate::records::values::is_white_space;

/// A signed note that states a pit's size and root. Parsing one checks no signature.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    pub origin: String,
    pub pit: String,
    pub size: u64,
    pub root: Hash,
    /// What its signatures are of.
    pub(super) text: String,
    lines: Vec<SignatureLine>,
}

#[derive(Debug, Clone)]
struct SignatureLine {
    name: String,
    /// A key's id, and then its signature.
    signed: Vec<u8>,
}

impl Checkpoint {
    /// Takes a note exactly as it stands.
    pub fn parse(note: &str) -> Result<Self, &'static str> {
        if note.len() > LARGEST_NOTE {
            return Err("it is over 64 KiB");
        }
        let (text, signatures) = note.rsplit_once("\n\n").ok_or("it has no empty line")?;
        let lines: Vec<&str> = text.split('\n').collect();
        let (&[origin, size, root, ..], false) = (&lines[..], lines.contains(&"")) else {
            return Err("it does not start with an origin, a size and a root");
        };
        let pit = origin.rsplit_once('/').filter(|(name, pit)| !name.is_empty() && !pit.is_empty());
        let is_size = size.len() <= 18
            && !size.starts_with('0')
            && size.bytes().all(|it| it.is_ascii_digit());
        let root = from_base64(root).and_then(|root| root.try_into().ok());
        let signatures =
            signatures.strip_suffix('\n').ok_or("it does not end with a signature line")?;
        let lines: Option<_> = signatures.split('\n').map(SignatureLine::parse).collect();
        Ok(Self {
            origin: origin.to_owned(),
            pit: pit.ok_or("its first line is not NAME/PIT")?.1.to_owned(),
            size: size.parse().ok().filter(|_| is_size).ok_or("its second line is not a size")?,
            root: root.ok_or("its third line is not a hash in base64")?,
            text: format!("{text}\n"),
            lines: lines.ok_or("a signature line is misshapen")?,
        })
    }

    /// Forgives the white space that mail and editors add to a [file](crate::encoding::mailed_text).
    pub fn parse_mailed(text: &str) -> Result<Self, &'static str> {
        let lines = text.trim_matches(is_white_space).split('\n');
        Self::parse(
            &lines.flat_map(|line| [line.trim_end_matches([' ', '\t']), "\n"]).collect::<String>(),
        )
    }

    /// Adds another note's signature lines to its own, if the two have the same text.
    pub fn take_signatures_of(&mut self, other: &Self) -> bool {
        let is_same = self.text == other.text;
        self.lines.extend(other.lines.iter().filter(|_| is_same).cloned());
        is_same
    }

    /// What follows the key's id in each line with this name and id.
    pub(super) fn signatures_by<'a>(
        &'a self,
        name: &'a str,
        id: KeyId,
    ) -> impl Iterator<Item = &'a [u8]> {
        let lines = self.lines.iter().filter(move |line| line.name == name);
        lines.filter_map(move |line| line.signed.strip_prefix(&id))
    }

    /// The first of these keys to have signed it, under its own name or under the origin.
    pub fn signer<'k>(&self, keys: &[&'k VerifierKey]) -> Result<&'k VerifierKey, Finding> {
        let mut first = None;
        for line in &self.lines {
            let is_known = |key: &&&VerifierKey| {
                (line.name == key.name || line.name == self.origin)
                    && line.signed.starts_with(&key.id_as(&line.name))
            };
            // Of one key's several names, the line's own counts, or else the last.
            let key = keys.iter().filter(is_known).max_by_key(|key| key.name == line.name);
            let Some(&key) = key else { continue };
            if !key.signed(self.text.as_bytes(), &line.signed[size_of::<KeyId>()..]) {
                return Err(Finding::tampered(format!("{self} is not what {} signed.", key.name)));
            }
            first = first.or(Some(key));
        }
        first.ok_or_else(|| {
            Finding::incomplete(format!("{self} is signed by no key that you trust."))
        })
    }

    /// Checks it against the root of as many entries.
    pub fn check_root(&self, root: &Hash) -> Result<(), Finding> {
        if self.root == *root {
            return Ok(());
        }
        let finding = Finding::tampered(format!("{self} is of other entries than these."));
        Err(finding.with(Difference::of_hashes("root", &self.root, root)))
    }
}

/// For the start of a sentence.
impl std::fmt::Display for Checkpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "The checkpoint of pit {} at entry {}", self.pit, self.size)
    }
}

impl SignatureLine {
    fn parse(line: &str) -> Option<Self> {
        let (name, signed) = line.strip_prefix("— ")?.split_once(' ')?;
        let signed = from_base64(signed).filter(|_| is_key_name(name))?;
        Some(Self { name: name.to_owned(), signed })
    }
}
