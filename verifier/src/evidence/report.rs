//! What came of checking evidence. It serialises as `evidence --json`.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Stop;
use super::file::PlayerName;
use super::outcome::Outcome;
use crate::findings::{Finding, Notice, Verdict};
use crate::proofs::{Belief, Checkpoint};
use crate::words::words;

words! {
    /// Which check failed, so that the page can say so in the reader's language.
    Fault {
        Cut = "cut",
        Newer = "newer",
        Signature = "signature",
        Signer = "signer",
        Quorum = "quorum",
        Fork = "fork",
        Given = "given",
        Entry = "entry",
        Form = "form",
        Foreign = "foreign",
        Order = "order",
        Missing = "missing",
        Rules = "rules",
    }
}

#[derive(Debug, Default)]
pub struct Report {
    /// The pit and the round that the file claims to prove.
    pub subject: Option<(String, String)>,
    pub chained: Option<Chained>,
    pub findings: Vec<Finding>,
    /// That of the worst finding.
    pub fault: Option<Fault>,
    pub notices: Vec<Notice>,
    /// Only if it is verified.
    pub outcome: Option<Outcome>,
}

/// What is known of a file that is a chain of signed entries.
#[derive(Debug)]
pub struct Chained {
    pub ends_early: bool,
    pub last: u64,
    pub entries: usize,
    pub player: Option<PlayerName>,
    pub has_controls: bool,
    pub checkpoint: Checkpoint,
    pub belief: Belief,
}

impl Report {
    pub(super) fn add(&mut self, stop: Stop) {
        if Verdict::of(&stop.findings) >= self.verdict() {
            self.fault = Some(stop.fault);
        }
        self.findings.extend(stop.findings);
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    /// To be said before anything else.
    pub fn warning(&self) -> Option<String> {
        self.chained.as_ref().filter(|chained| chained.ends_early).map(|chained| {
            let end = match chained.player {
                Some(_) => "The player's entries in it stop before any close or void",
                None => "It holds no close or void of the round",
            };
            format!("This file ends early. {end}, so it does not show how the round ended.")
        })
    }

    /// Sentences that say what was proved.
    pub fn scope(&self) -> Vec<String> {
        let (Some(chained), Some(outcome)) = (&self.chained, &self.outcome) else {
            return Vec::new();
        };
        let Chained { entries, checkpoint: Checkpoint { pit, size, .. }, belief, .. } = chained;
        let (as_of, signer) = (outcome.view.as_of, &belief.signed_by);
        let mut sentences = vec![
            format!(
                "Every event was decided again, and all {entries} entries are what the rules give, \
                 from the jackpot that is recorded for each close."
            ),
            format!("They are among entries 1 to {size} of pit {pit}, which {signer} signed."),
        ];
        sentences.extend(belief.witnessed_by.iter().map(|it| {
            format!("The witness {} ({}) saw that checkpoint at {}.", it.name, it.key, it.at)
        }));
        sentences.push(format!(
            "This holds as of entry {as_of}. Only an audit can rule out a later amendment, and \
             prove the jackpot and that these rules were in force."
        ));
        let on_others = "The file has only one player's entries. What depends on the others, such \
                         as how many shared a prize, is taken from the signed record.";
        let on_controls = "Only an audit proves that these controls were authorised and in force.";
        sentences.extend(chained.player.as_ref().map(|_| on_others.to_owned()));
        sentences.extend(chained.has_controls.then(|| on_controls.to_owned()));
        sentences.push(
            "Nothing here proves that the scanner read the real cards, or that a wallet paid."
                .to_owned(),
        );
        sentences
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (chained, outcome) = (self.chained.as_ref(), self.outcome.as_ref());
        let (pit, round) = self.subject.as_ref().map_or((None, "?"), |it| (Some(&it.0), &it.1));
        let belief = chained.map(|chained| &chained.belief);
        let scope: Vec<String> = self.warning().into_iter().chain(self.scope()).collect();
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("verdict", &self.verdict())?;
        object.serialize_entry("ends_early", &chained.map(|chained| chained.ends_early))?;
        object.serialize_entry("pit", &pit)?;
        object.serialize_entry("round", round)?;
        object.serialize_entry("as_of", &chained.map(|chained| chained.last))?;
        object.serialize_entry("entries", &chained.map_or(0, |chained| chained.entries))?;
        object.serialize_entry("signed_by", &belief.map(|belief| &belief.signed_by))?;
        if let Some(belief) = belief.filter(|belief| !belief.witnessed_by.is_empty()) {
            object.serialize_entry("witnessed_by", &belief.witnessed_by)?;
        }
        object.serialize_entry("not_covered", &chained.map(|_| 0))?;
        object.serialize_entry("findings", &self.findings)?;
        if !self.notices.is_empty() {
            object.serialize_entry("notices", &self.notices)?;
        }
        object.serialize_entry("scope", &scope)?;
        let signoffs = outcome.iter().flat_map(|outcome| &outcome.signoffs);
        let signatures: Vec<_> = signoffs.map(|signoff| &signoff.signatures).collect();
        object.serialize_entry("instructions", outcome.map_or(&[][..], |it| &it.instructions))?;
        object.serialize_entry("view", &outcome.map(|outcome| &outcome.view))?;
        object.serialize_entry("signatures", &signatures)?;
        object.serialize_entry("holds", outcome.map_or(&[][..], |it| &it.holds))?;
        object.end()
    }
}
