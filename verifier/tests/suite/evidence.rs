use roundproof_verify::evidence::{self, Fault, Report};
use roundproof_verify::findings::Verdict;
use roundproof_verify::proofs::{Checkpoint, Policy, Trust, VerifierKey};
use serde_json::{Value, json};

use crate::support::text_of;

const WITNESSED: &str = "golden/release-2/witnessed";

fn golden(folder: &str, whose: &str) -> Value {
    serde_json::from_str(&text_of(&format!("{folder}/evidence-{whose}.json"))).unwrap()
}

fn key_of(folder: &str) -> Trust {
    let keys = VerifierKey::parse_many(&text_of(&format!("{folder}/verifier.pub"))).unwrap();
    Trust::new(keys, None).unwrap().unwrap()
}

fn verify(file: &Value, trust: &Trust, given: &[Checkpoint]) -> Report {
    evidence::verify("It", file.to_string().into_bytes(), trust, given).unwrap()
}

#[test]
fn golden_evidence_gives_instructions_that_the_wallet_was_sent() {
    for folder in ["golden/v1", "golden/v2"] {
        let wallet = text_of(&format!("{folder}/wallet.jsonl"));
        let sent: Vec<Value> = wallet.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        for whose in ["round", "player"] {
            let report = json!(verify(&golden(folder, whose), &key_of(folder), &[]));
            assert_eq!(
                (&report["verdict"], &report["ends_early"]),
                (&json!("verified"), &json!(false))
            );
            let instructions = report["instructions"].as_array().unwrap();
            assert!(!instructions.is_empty() && instructions.iter().all(|it| sent.contains(it)));
        }
    }
}

#[test]
fn a_cosignature_that_came_later_completes_the_quorum() {
    let policy = Policy::parse(&text_of(&format!("{WITNESSED}/policy"))).unwrap();
    let trust = Trust::new(Vec::new(), Some(policy)).unwrap().unwrap();
    let mut file = golden(WITNESSED, "round");
    let cosigned = file["checkpoint"].as_str().unwrap().to_owned();
    let lines = cosigned.split_inclusive('\n').filter(|line| !line.contains("witness.example"));
    file["checkpoint"] = json!(lines.collect::<String>());
    assert_eq!(verify(&file, &trust, &[]).fault, Some(Fault::Quorum));

    let report = json!(verify(&file, &trust, &[Checkpoint::parse(&cosigned).unwrap()]));
    assert_eq!(report["witnessed_by"][1]["name"], "south");
    assert_eq!(report["view"]["players"][0]["totals"]["USD"]["withheld"], 103_002);
}

#[test]
fn no_entry_can_be_changed_or_left_out() {
    let (honest, trust) = (golden("golden/v2", "round"), key_of("golden/v2"));
    for position in 0..honest["entries"].as_array().unwrap().len() {
        let mut file = honest.clone();
        let text = &mut file["entries"][position]["text"];
        *text = json!(text.as_str().unwrap().replacen("r1", "r2", 1));
        let report = verify(&file, &trust, &[]);
        assert_eq!((report.verdict(), report.outcome.is_none()), (Verdict::Tampered, true));

        file["entries"].as_array_mut().unwrap().remove(position);
        assert_eq!(verify(&file, &trust, &[]).verdict(), Verdict::Incomplete);
    }
}

#[test]
fn a_file_that_stops_before_the_close_ends_early() {
    let mut file = golden("golden/v2", "player");
    file["entries"].as_array_mut().unwrap().truncate(4);
    file["last"] = file["entries"][3]["seq"].clone();
    let report = json!(verify(&file, &key_of("golden/v2"), &[]));
    assert_eq!((&report["verdict"], &report["ends_early"]), (&json!("verified"), &json!(true)));
    assert!(report["scope"][0].as_str().unwrap().starts_with("This file ends early."));
}

#[test]
fn a_file_that_is_cut_anywhere_is_incomplete() {
    let (file, trust) = (text_of("golden/v1/evidence-player.json"), key_of("golden/v1"));
    for end in (60..file.trim_end().len()).step_by(97).filter(|&end| file.is_char_boundary(end)) {
        let report = evidence::verify("It", file[..end].into(), &trust, &[]).unwrap();
        assert_eq!(report.fault, Some(Fault::Cut));
    }
}
