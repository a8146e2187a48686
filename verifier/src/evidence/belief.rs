//! Step 2: the file's checkpoint, together with any that the user has from elsewhere.

use super::file::Evidence;
use super::{Fault, Report, Stop};
use crate::findings::{Difference, Finding, Notice, Verdict};
use crate::proofs::{Belief, Checkpoint, Trust};

/// A given checkpoint that is not believed goes into the report, and does not end the check, so
/// that it cannot hide something worse.
pub fn believe(
    evidence: &Evidence,
    trust: &Trust,
    given: &[Checkpoint],
    report: &mut Report,
) -> Result<(Checkpoint, Belief), Stop> {
    let own = Checkpoint::parse(&evidence.checkpoint).map_err(|problem| {
        Fault::Signature.stop(Finding::tampered(format!("The checkpoint is damaged: {problem}.")))
    })?;
    let is_same =
        |it: &&Checkpoint| (&it.origin, it.size, it.root) == (&own.origin, own.size, own.root);
    let (same, others): (Vec<_>, Vec<_>) = given.iter().partition(is_same);

    // Notes with further lines sign different texts, so each text pools its own signatures.
    let mut notes = vec![own];
    for lender in same {
        if !notes.iter_mut().any(|note| note.take_signatures_of(lender)) {
            notes.push(lender.clone());
        }
    }
    let is_signed = notes.iter().any(|note| trust.signer_of(note).is_ok());
    let own = notes.remove(0);
    for other in others {
        if is_signed
            && (&other.pit, other.size) == (&own.pit, own.size)
            && other.root != own.root
            && trust.signer_of(other).is_ok()
        {
            return Err(two_histories(&own, other));
        }
        match trust.believe(other) {
            Ok(_) => report.notices.push(unused(&own, other)),
            Err(finding) => report.add(Fault::Given.stop(finding)),
        }
    }

    let mut belief = believe_one(trust, &own);
    for note in &notes {
        belief = match (belief, believe_one(trust, note)) {
            (Err(stop), _) | (_, Err(stop)) if stop.fault == Fault::Signature => Err(stop),
            (Err(_), Ok(belief)) => Ok(belief),
            (first, _) => first,
        };
    }
    let belief = belief?;
    if own.pit != evidence.pit {
        let problem = format!("{own} is not of the file's pit, {}.", evidence.pit);
        return Err(Fault::Foreign.stop(Finding::tampered(problem)));
    }
    Ok((own, belief))
}

fn believe_one(trust: &Trust, checkpoint: &Checkpoint) -> Result<Belief, Stop> {
    trust.believe(checkpoint).map_err(|finding| match finding.verdict {
        Verdict::Incomplete if trust.signer_of(checkpoint).is_ok() => Fault::Quorum.stop(finding),
        Verdict::Incomplete => Fault::Signer.stop(finding),
        _ => Fault::Signature.stop(finding),
    })
}

fn two_histories(own: &Checkpoint, other: &Checkpoint) -> Stop {
    let finding = Finding::tampered(format!(
        "{own} has one root in the file and another in the note that you gave. Both are soundly \
         signed, so there are two histories."
    ));
    Fault::Fork.stop(finding.with(Difference::of_hashes("root", &own.root, &other.root)))
}

fn unused(own: &Checkpoint, other: &Checkpoint) -> Notice {
    let notice = format!(
        "The checkpoint that you gave, of {} at entry {}, could not be used: the file's proofs \
         lead only to that of {} at entry {}. Ask for evidence that is made with yours.",
        other.origin, other.size, own.origin, own.size
    );
    Notice { notice, pit: Some(other.pit.clone()), seq: None }
}
