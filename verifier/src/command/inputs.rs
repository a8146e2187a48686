//! Keys, checkpoints and policies, from the command line and from files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::encoding::mailed_text;
use crate::findings::Error;
use crate::proofs::{Checkpoint, LARGEST_NOTE, LARGEST_POLICY, Policy, Trust, VerifierKey};

#[derive(clap::Args)]
pub struct TrustArguments {
    /// A signed note of a pit's size and root; may repeat
    #[arg(long, value_name = "NOTE")]
    checkpoint: Vec<PathBuf>,

    /// A verifier key, or a file of them, that may sign checkpoints; may repeat
    #[arg(long, value_name = "KEY")]
    trust: Vec<String>,

    /// Believe only checkpoints that have this policy's quorum of witnesses
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl TrustArguments {
    pub fn read(&self) -> Result<(Option<Trust>, Vec<Checkpoint>), Error> {
        let policy = self.policy.as_deref();
        let policy = policy.map(|path| file(path, "a policy", LARGEST_POLICY, Policy::parse));
        let trust = Trust::new(keys("--trust", &self.trust)?, policy.transpose()?)?;
        if trust.is_none() && !self.checkpoint.is_empty() {
            let remedy = "A checkpoint proves nothing without its key. Give --trust or --policy.";
            return Err(Error::BadInput(remedy.to_owned()));
        }
        let note =
            |path: &PathBuf| file(path, "a checkpoint", LARGEST_NOTE, Checkpoint::parse_mailed);
        Ok((trust, self.checkpoint.iter().map(note).collect::<Result<_, _>>()?))
    }
}

/// Each value is a key or a file. One that is neither is not quoted, since it may be a secret.
pub fn keys(flag: &str, values: &[String]) -> Result<Vec<VerifierKey>, Error> {
    let mut keys = Vec::new();
    for value in values {
        let path = Path::new(value);
        keys.extend(if value.contains('+') && !path.exists() {
            VerifierKey::parse(value.trim()).map(|key| vec![key]).map_err(|problem| {
                Error::BadInput(format!("{flag} is neither a file nor a verifier key: {problem}."))
            })?
        } else {
            file(path, "a verifier key", LARGEST_NOTE, VerifierKey::parse_many)?
        });
    }
    Ok(keys)
}

fn file<T, Problem: std::fmt::Display>(
    path: &Path,
    what: &str,
    largest: usize,
    parse: impl FnOnce(&str) -> Result<T, Problem>,
) -> Result<T, Error> {
    let (name, mut bytes) = (path.display(), Vec::new());
    File::open(path)
        .and_then(|file| file.take(largest as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::BadInput(format!("{name} cannot be read: {cause}.")))?;
    let is_not = |problem: &str| Error::BadInput(format!("{name} is not {what}: {problem}."));
    if bytes.len() > largest {
        return Err(is_not("it is too large"));
    }
    let text = mailed_text(&bytes).ok_or_else(|| is_not("it is not text"))?;
    parse(&text).map_err(|problem| is_not(&problem.to_string()))
}
