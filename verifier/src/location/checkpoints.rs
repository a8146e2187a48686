//! Which checkpoints a pit is held to. They are chosen first, so that their roots can be kept.

use std::path::{Path, PathBuf};

use super::names::{self, Series, tampered};
use crate::audit::Request;
use crate::findings::{Error, Failure};
use crate::proofs::{Checkpoint, LARGEST_NOTE};

const NOTE: &str = ".note";
const MOST_TRIED: usize = 64;

/// The cosigned notes to try, highest first.
pub struct Cosigned(Vec<PathBuf>);

impl Cosigned {
    /// List them before the volumes, which then hold all that they cover.
    pub fn list(location: &Path, pit: &str, request: &Request) -> Result<Self, Error> {
        let has_policy = request.trust.as_ref().is_some_and(|trust| trust.has_policy());
        if !has_policy || request.checkpoints_of(pit).next().is_some() {
            return Ok(Self(Vec::new()));
        }
        let series = Series::of_cosigned(location, pit);
        let highest = series.numbers(&[NOTE])?.into_iter().rev().take(MOST_TRIED);
        Ok(Self(highest.map(|number| series.path(number, NOTE)).collect()))
    }

    /// `latest` is the checkpoint of the pit's newest manifest.
    pub fn choose(
        &self,
        pit: &str,
        latest: Option<Checkpoint>,
        request: &Request,
    ) -> Result<Vec<Checkpoint>, Failure> {
        let given: Vec<_> = request.checkpoints_of(pit).cloned().collect();
        match &request.trust {
            Some(trust) if trust.has_policy() && given.is_empty() => {
                let notes = self.0.iter().filter_map(|path| read(path, pit).transpose());
                let believed = trust.first_believed(latest.map(Ok).into_iter().chain(notes))?;
                Ok(Vec::from_iter(believed))
            }
            Some(trust) if !trust.has_policy() => Ok(latest.into_iter().chain(given).collect()),
            _ => Ok(given),
        }
    }
}

fn read(path: &Path, pit: &str) -> Result<Option<Checkpoint>, Failure> {
    let Some(bytes) = names::read(path, LARGEST_NOTE)? else { return Ok(None) };
    let text = str::from_utf8(&bytes).ok();
    let checkpoint = text.and_then(|text| Checkpoint::parse(text).ok()).filter(|it| it.pit == pit);
    let is_none = || tampered(path, format!("is no checkpoint of pit {pit}")).of_pit(pit);
    Ok(Some(checkpoint.ok_or_else(is_none)?))
}
