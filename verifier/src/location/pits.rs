//! Chooses the pits to audit, and audits them on every core.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::thread::Builder;

use super::checkpoints::Cosigned;
use super::frames::{Flaw, Unpacker};
use super::index::{Draft, Key};
use super::listing::Listing;
use super::names::{self, INDEX, tampered};
use super::volume::{Decider, WRONG_EDGE, recorded_tree};
use super::walk::{Outcome, Walk};
use super::watermarks::{Landings, Watermarks};
use crate::audit::{PitAuditor, Request, Workspace};
use crate::findings::{Error, Failure, Verdict};
use crate::proofs::Checkpoint;

pub struct Pit {
    pub name: String,
    pub listing: Listing,
    cosigned: Cosigned,
}

/// A pit whose volumes have been gone through.
pub struct Walked {
    pub auditor: PitAuditor,
    pub landings: Landings,
    pub outcome: Outcome,
    /// A failure to choose them matters only if nothing else is found.
    pub checkpoints: Result<Vec<Checkpoint>, Failure>,
}

/// Those that are wanted, and have a file or a `--checkpoint`, in the order of their names.
pub fn list(location: &Path, request: &Request, has_watermarks: bool) -> Result<Vec<Pit>, Error> {
    let shown = location.display();
    let mut names = names::folders_in(&location.join("pits"))?;
    names.extend(request.checkpoints.iter().map(|checkpoint| checkpoint.pit.clone()));
    if names.is_empty() && !has_watermarks {
        return Err(Error::BadInput(format!("{shown} has no volumes in its folder pits.")));
    }
    let mut pits = Vec::new();
    for name in names.into_iter().filter(|name| request.wants(name)) {
        let cosigned = Cosigned::list(location, &name, request)?;
        let pit = Pit { listing: Listing::of(location, &name)?, name, cosigned };
        if pit.listing.has_unfinished || pit.is_audited(request) {
            pits.push(pit);
        }
    }
    match &request.pit {
        Some(pit) if pits.is_empty() => Err(Error::BadInput(format!(
            "{shown} has no pit {pit}. Leave out --pit to see its pits."
        ))),
        _ => Ok(pits),
    }
}

impl Pit {
    pub fn is_audited(&self, request: &Request) -> bool {
        self.listing.finished > 0
            || request.checkpoints_of(&self.name).next().is_some()
            || (request.pit.is_some() && self.listing.has_unfinished)
    }

    /// The checkpoint of its newest manifest. Two faults there end the whole audit.
    fn latest(&self, unpacker: &mut Unpacker) -> Result<Option<Checkpoint>, Failure> {
        let Listing { series, finished, .. } = &self.listing;
        let manifest = match self.listing.manifest(&self.name, *finished)? {
            _ if *finished == 0 => return Ok(None),
            Ok(manifest) => manifest,
            Err(finding) if finding.verdict == Verdict::Incomplete => return Err(finding.into()),
            Err(_) => return Ok(None),
        };
        let path = series.path(*finished, INDEX);
        match names::open(&path)?.map(|index| recorded_tree(&index, &manifest, unpacker)) {
            Some(Ok(None)) => Err(tampered(&path, WRONG_EDGE).into()),
            Some(Err(Flaw::Unreadable(cause))) => Err(names::unreadable(&path, cause).into()),
            _ => Ok(Some(manifest.checkpoint)),
        }
    }
}

/// In the order given. Each thread takes the pit with the most volumes among those that are left.
pub fn walk_all(
    pits: &[&Pit],
    watermarks: &Watermarks,
    request: &Request,
    cores: NonZeroUsize,
) -> Result<Vec<Walked>, Failure> {
    let (mut queue, mut unpacker, key) = (Vec::new(), Unpacker::default(), Key::random()?);
    for (place, &pit) in pits.iter().enumerate() {
        queue.push((place, pit, pit.latest(&mut unpacker)?));
    }
    queue.sort_by_key(|(_, pit, _)| pit.listing.numbers.len());
    let threads = cores.min(NonZeroUsize::new(queue.len()).unwrap_or(NonZeroUsize::MIN));

    let walk = |pit: &Pit, latest| {
        let checkpoints = pit.cosigned.choose(&pit.name, latest, request);
        let sizes = checkpoints.iter().flatten().map(|checkpoint| checkpoint.size);
        let mut decider = Decider {
            auditor: PitAuditor::new(&pit.name, sizes),
            landings: watermarks.landings_for(&pit.name),
            draft: Draft::new(key),
            workspace: Workspace::new(threads),
        };
        let outcome = Walk::run(&pit.name, &pit.listing, request.trust.as_ref(), &mut decider)?;
        let Decider { auditor, landings, .. } = decider;
        Ok::<_, Error>(Walked { auditor, landings, outcome, checkpoints })
    };
    let (queue, done) = (Mutex::new(queue), Mutex::new(BTreeMap::new()));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let work = || {
        while let Some((place, pit, latest)) = next() {
            let walked = walk(pit, latest);
            done.lock().unwrap_or_else(PoisonError::into_inner).insert(place, walked);
        }
    };
    std::thread::scope(|scope| {
        // A thread that cannot be started only leaves more to the others.
        (1..threads.get()).for_each(|_| drop(Builder::new().spawn_scoped(scope, work)));
        work();
    });
    let done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(done.into_values().collect::<Result<_, _>>()?)
}
