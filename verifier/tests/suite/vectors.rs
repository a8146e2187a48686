use std::fs;

use roundproof_verify::audit::Request;
use roundproof_verify::findings::Verdict;
use roundproof_verify::json::{Dialect, Json};
use roundproof_verify::proofs::{Checkpoint, Trust, VerifierKey};

use crate::support::{Ledgers, audit, files, try_audit};

fn entries_beside(events: &std::path::Path) -> String {
    let name = events.to_string_lossy();
    fs::read_to_string(format!("{}.entries.jsonl", name.split_once(".events.").unwrap().0)).unwrap()
}

#[test]
fn the_events_of_each_vector_give_its_entries() {
    for path in files("vectors", ".events.jsonl") {
        let settled = Ledgers::settle(fs::read_to_string(&path).unwrap().split_terminator('\n'));
        assert_eq!(settled, entries_beside(&path), "{path:?}");
    }
}

#[test]
fn a_full_round_ends_with_its_entries() {
    for path in files("vectors", ".events.jsonl.xz") {
        let mut events = Vec::new();
        lzma_rs::xz_decompress(&mut &fs::read(&path).unwrap()[..], &mut events).unwrap();
        let settled = Ledgers::settle(String::from_utf8(events).unwrap().lines());
        assert!(settled.ends_with(&entries_beside(&path)), "{path:?}");
    }
}

#[test]
fn each_whole_vector_is_verified() {
    for path in files("vectors", ".entries.jsonl") {
        let entries = fs::read_to_string(&path).unwrap();
        if entries.contains(r#""kind":"genesis""#) {
            let report = audit(&entries);
            assert_eq!(report.verdict(), Verdict::Verified, "{path:?}: {report:?}");
            let checked: u64 = report.pits.iter().map(|pit| pit.entries).sum();
            assert_eq!(checked, entries.matches('\n').count() as u64);
            assert_eq!(report.notices().count(), 0, "{path:?}");
        }
    }
}

#[test]
fn each_golden_export_is_verified_under_its_checkpoint() {
    for path in files("golden", "/checkpoint.note") {
        let read = |name| fs::read_to_string(path.with_file_name(name));
        let Ok(export) = read("entries.jsonl") else { continue };
        let checkpoint = Checkpoint::parse(&read("checkpoint.note").unwrap()).unwrap();
        let keys = VerifierKey::parse_many(&read("verifier.pub").unwrap()).unwrap();
        let (pit, size) = (Some(checkpoint.pit.clone()), checkpoint.size);
        let trust = Trust::new(keys, None).unwrap();
        let request = Request { pit, checkpoints: vec![checkpoint], trust, ..Request::default() };
        let report = try_audit(export, &request).unwrap();
        assert_eq!(report.verdict(), Verdict::Verified, "{path:?}: {report:?}");
        assert_eq!(report.pits[0].covered.as_ref().unwrap().0, size);
    }
}

#[test]
fn what_each_golden_worker_wrote_is_verified() {
    for path in files("golden", "/topic-ledger.jsonl") {
        let value = |line| {
            let record = Json::parse(line, Dialect::PLAIN).unwrap();
            format!("{}\n", record.get("value").unwrap().string().unwrap())
        };
        let report =
            audit(fs::read_to_string(&path).unwrap().lines().map(value).collect::<String>());
        assert_eq!(report.verdict(), Verdict::Verified, "{path:?}: {report:?}");
    }
}
