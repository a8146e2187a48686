//! Whether the manifests of a pit, or the watermarks of a partition, have a trusted signer.

use std::path::PathBuf;

use crate::findings::{Finding, Verdict};
use crate::proofs::{Trust, VerifierKey};

#[derive(Debug, Default)]
pub struct Signers {
    pub has_trusted: bool,
    untrusted: Vec<Untrusted>,
    /// How many of those lie before the present chain of links, so that nothing can vouch for them.
    unlinked: usize,
}

/// Documents in a row that one key signed.
#[derive(Debug)]
struct Untrusted {
    signer: VerifierKey,
    last: PathBuf,
    count: u64,
}

impl Signers {
    /// `is_linked` says whether this document vouches for the one before it.
    pub fn note(&mut self, trust: &Trust, path: PathBuf, signer: &VerifierKey, is_linked: bool) {
        if !is_linked {
            self.unlinked = self.untrusted.len();
        }
        if trust.has_signer(signer) {
            self.has_trusted = true;
            return self.untrusted.truncate(self.unlinked);
        }
        match self.untrusted[self.unlinked..].last_mut().filter(|it| it.signer == *signer) {
            Some(same) => (same.last, same.count) = (path, same.count + 1),
            None => self.untrusted.push(Untrusted { signer: signer.clone(), last: path, count: 1 }),
        }
    }

    /// One for each key. Unless a trusted key signed something here, it may just be the wrong one.
    pub fn findings(&self, is_key_right: bool) -> Vec<Finding> {
        let verdict = if is_key_right { Verdict::Tampered } else { Verdict::Incomplete };
        let by_key = self.untrusted.chunk_by(|one, other| one.signer == other.signer);
        let finding = |all: &[Untrusted]| {
            let Untrusted { signer, last, .. } = all.last()?;
            let others = match all.iter().map(|it| it.count).sum::<u64>() - 1 {
                0 => String::new(),
                count => format!(" That key also signed {count} before it."),
            };
            let path = last.display();
            let problem = format!("{path} is signed by {signer}, which you do not trust.{others}");
            Some(Finding::new(verdict, problem))
        };
        by_key.filter_map(finding).collect()
    }
}
