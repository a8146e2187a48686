use ed25519_dalek::{Signer, SigningKey};
use roundproof_verify::audit::Request;
use roundproof_verify::findings::Verdict::{self, *};
use roundproof_verify::proofs::{Belief, Checkpoint, Policy, Trust, VerifierKey, to_base64};
use sha2::{Digest, Sha256};

use crate::support::{rehash, text_of, try_audit};

const TEXT: &str = "studio/main\n1\nAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n";
const LOG: Key = Key { name: "studio/main", kind: 1, seed: 1 };
const NORTH: Key = Key { name: "north.example", kind: 4, seed: 2 };
const SOUTH: Key = Key { name: "south.example", kind: 4, seed: 3 };

struct Key {
    name: &'static str,
    kind: u8,
    seed: u8,
}

impl Key {
    fn typed(&self) -> Vec<u8> {
        [&[self.kind][..], SigningKey::from_bytes(&[self.seed; 32]).verifying_key().as_bytes()]
            .concat()
    }

    fn id(&self) -> Vec<u8> {
        Sha256::digest([self.name.as_bytes(), b"\n", &self.typed()].concat())[..4].to_vec()
    }

    fn text(&self) -> String {
        format!("{}+{}+{}", self.name, const_hex::encode(self.id()), to_base64(&self.typed()))
    }

    fn line(&self, time: &[u8], message: &str) -> String {
        let signature =
            SigningKey::from_bytes(&[self.seed; 32]).sign(message.as_bytes()).to_bytes();
        format!("— {} {}\n", self.name, to_base64(&[&self.id()[..], time, &signature].concat()))
    }

    fn cosign(&self, time: u64) -> String {
        self.line(&time.to_be_bytes(), &format!("cosignature/v1\ntime {time}\n{TEXT}"))
    }
}

fn believe(policy: &str, cosignatures: &[String]) -> Result<Belief, Verdict> {
    let witnesses = format!("witness n {}\nwitness s {} https://s\n", NORTH.text(), SOUTH.text());
    let policy = Policy::parse(&(witnesses + policy)).unwrap();
    let key = VerifierKey::parse(&Key { name: "audit", ..LOG }.text()).unwrap();
    let note = format!("{TEXT}\n{}{}", LOG.line(&[], TEXT), cosignatures.concat());
    let trust = Trust::new(vec![key], Some(policy)).unwrap().unwrap();
    trust.believe(&Checkpoint::parse(&note).unwrap()).map_err(|finding| finding.verdict)
}

#[test]
fn a_witness_counts_once_at_its_earliest_time() {
    let twice = [NORTH.cosign(9), NORTH.cosign(5), SOUTH.cosign(u64::MAX)];
    assert_eq!(believe("group both 2 n s\nquorum both", &twice).unwrap_err(), Incomplete);
    let belief = believe("group one any n s\nquorum one", &twice).unwrap();
    assert_eq!((&*belief.signed_by, belief.witnessed_by.len()), ("audit", 1));
    assert_eq!(belief.witnessed_by[0].at, "1970-01-01T00:00:05.000000Z");
}

#[test]
fn an_unsound_cosignature_is_tampered_even_beside_a_quorum() {
    let lines = [NORTH.cosign(5), SOUTH.line(&[0; 8], TEXT)];
    assert_eq!(believe("quorum n", &lines).unwrap_err(), Tampered);
}

#[test]
fn a_policy_with_logs_pins_the_origin() {
    let under = |log: Key| believe(&format!("log {}\nquorum none", log.text()), &[]);
    assert_eq!(under(LOG).unwrap().signed_by, LOG.name);
    assert_eq!(under(Key { name: "other/main", ..LOG }).unwrap_err(), Incomplete);
}

#[test]
fn a_policy_that_says_anything_else_is_refused() {
    let (north, log) = (NORTH.text(), LOG.text());
    for rest in [
        "".to_owned(),
        "quorum n\nquorum n".to_owned(),
        "quorum g\ngroup g any n".to_owned(),
        "group g 2 n\nquorum g".to_owned(),
        "group g +1 n\nquorum g".to_owned(),
        "group g all\nquorum g".to_owned(),
        "group g any n\ngroup h any n\nquorum g".to_owned(),
        "group none any n\nquorum none".to_owned(),
        "# \u{7}\nquorum n".to_owned(),
        format!("witness m {north}\nquorum n"),
        format!("witness m {log}\nquorum n"),
        format!("log {log}\nlog {log}\nquorum n"),
    ] {
        assert!(Policy::parse(&format!("witness n {north}\n{rest}")).is_err(), "{rest}");
    }
}

#[test]
fn a_ledger_must_be_the_one_that_was_signed() {
    let (export, note) = (text_of("golden/v2/entries.jsonl"), text_of("golden/v2/checkpoint.note"));
    let verdict = |export: &str, note: Option<&str>, key: &str| {
        let trust = Trust::new(VerifierKey::parse_many(key).unwrap(), None).unwrap();
        let checkpoints = note.iter().map(|note| Checkpoint::parse_mailed(note).unwrap()).collect();
        try_audit(export, &Request { checkpoints, trust, ..Request::default() }).unwrap().verdict()
    };
    let key = text_of("golden/v2/verifier.pub");
    assert_eq!(verdict(&export, Some(&note.replace('\n', " \n")), &key), Verified);
    assert_eq!(verdict(&export, None, &key), Incomplete);
    assert_eq!(verdict(&export, Some(&note), &LOG.text()), Incomplete);
    let shorter: String = export.split_inclusive('\n').take(81).collect();
    assert_eq!(verdict(&shorter, Some(&note), &key), Incomplete);
    assert_eq!(verdict(&shorter, Some(&note.replace("\n83\n", "\n81\n")), &key), Tampered);
    let rewritten = rehash(&export.replacen(r#""secret":"c"#, r#""secret":"d"#, 1));
    assert_eq!(verdict(&rewritten, Some(&note), &key), Tampered);
}
