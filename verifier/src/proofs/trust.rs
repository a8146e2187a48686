use super::{Checkpoint, Policy, Sighting, VerifierKey};
use crate::findings::{Error, Finding, Verdict};

/// The keys of `--trust`, and the policy of `--policy`.
#[derive(Debug, Clone)]
pub struct Trust {
    keys: Vec<VerifierKey>,
    policy: Option<Policy>,
}

/// Why a checkpoint is believed.
#[derive(Debug, Clone)]
pub struct Belief {
    pub signed_by: String,
    pub witnessed_by: Vec<Sighting>,
}

impl Trust {
    /// `None` if the user gave neither.
    pub fn new(keys: Vec<VerifierKey>, policy: Option<Policy>) -> Result<Option<Self>, Error> {
        match &policy {
            None if keys.is_empty() => Ok(None),
            Some(policy) if keys.is_empty() && policy.logs.is_empty() => Err(Error::BadInput(
                "The policy lists no log, so also give the ledger's key with --trust.".to_owned(),
            )),
            _ => Ok(Some(Self { keys, policy })),
        }
    }

    pub fn has_policy(&self) -> bool {
        self.policy.is_some()
    }

    fn logs(&self) -> &[VerifierKey] {
        self.policy.as_ref().map_or(&[], |policy| &policy.logs)
    }

    /// Whether a key may sign manifests and watermarks. Names do not matter there.
    pub fn has_signer(&self, signer: &VerifierKey) -> bool {
        self.keys.iter().chain(self.logs()).any(|key| key.public == signer.public)
    }

    /// The known key that has soundly signed it, whatever its witnesses.
    pub fn signer_of(&self, checkpoint: &Checkpoint) -> Result<&VerifierKey, Finding> {
        let known: Vec<&VerifierKey> = match self.logs() {
            [] => self.keys.iter().collect(),
            logs => logs.iter().filter(|log| log.name == checkpoint.origin).collect(),
        };
        if known.is_empty() {
            let origin = &checkpoint.origin;
            return Err(Finding::incomplete(format!(
                "{checkpoint} has the origin {origin}, and the policy lists no such log."
            )));
        }
        checkpoint.signer(&known)
    }

    pub fn believe(&self, checkpoint: &Checkpoint) -> Result<Belief, Finding> {
        let signed_by = self.signer_of(checkpoint)?.name.clone();
        let witnesses = self.policy.as_ref().map(|policy| policy.witnesses_of(checkpoint));
        Ok(Belief { signed_by, witnessed_by: witnesses.transpose()?.unwrap_or_default() })
    }

    /// The first of a ledger's own checkpoints that is believed. One that would be `incomplete` is
    /// passed over, and none after the first that is believed is looked at.
    pub fn first_believed<E: From<Finding>>(
        &self,
        candidates: impl IntoIterator<Item = Result<Checkpoint, E>>,
    ) -> Result<Option<Checkpoint>, E> {
        for candidate in candidates {
            let candidate = candidate?;
            match self.believe(&candidate) {
                Ok(_) => return Ok(Some(candidate)),
                Err(finding) if finding.verdict == Verdict::Incomplete => {}
                Err(finding) => return Err(finding.into()),
            }
        }
        Ok(None)
    }
}
