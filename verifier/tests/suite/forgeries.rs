//! Ledgers that were changed, with and without hashing them again.

use roundproof_verify::audit::Request;
use roundproof_verify::engine::{Jackpot, Undecidable};
use roundproof_verify::findings::Verdict::*;
use roundproof_verify::proofs::VerifierKey;

use crate::support::{audit, outcome, rehash, text_of, try_audit};

const FORWARDED: &str =
    "vectors/malformed/a-record-on-another-partition-is-forwarded-with-its-origin.entries.jsonl";

fn golden() -> String {
    text_of("golden/v2/entries.jsonl")
}

fn changed(export: &str, seq: usize, old: &str, new: &str) -> String {
    let mut lines: Vec<String> = export.split_inclusive('\n').map(str::to_owned).collect();
    assert!(lines[seq - 1].contains(old), "{old}");
    lines[seq - 1] = lines[seq - 1].replacen(old, new, 1);
    lines.concat()
}

#[test]
fn a_wrong_payment_is_named_with_both_values() {
    let edited = changed(&golden(), 79, r#"1000,"outcome""#, r#"9000,"outcome""#);
    assert_eq!(outcome(&audit(&edited)), (Tampered, Some(79)));
    let report = audit(rehash(&edited));
    assert_eq!((outcome(&report), report.pits[0].entries), ((Mismatch, Some(79)), 78));
    let difference = report.pits[0].findings[0].difference.as_ref().unwrap();
    assert_eq!(difference.field, "instruction.lines[0].returned");
    assert_eq!((&*difference.recorded, &*difference.recomputed), ("9000", "1000"));
}

#[test]
fn an_edit_outranks_an_earlier_wrong_payment() {
    let forged = rehash(&changed(&golden(), 4, "1000000.0000", "2000000.0000"));
    let report = audit(changed(&forged, 80, "T1", "T2"));
    assert_eq!((outcome(&report), report.pits.len()), ((Tampered, Some(80)), 0));
}

#[test]
fn what_only_looks_ordinary_is_a_mismatch() {
    for (old, new) in [
        (r#"\"e4\""#, r#"\"\u0065\u0034\""#),
        (r#"1}","hash"#, r#"1}","text":"{}","hash"#),
        (r#"1}","hash"#, r#"1}","partition":0,"offset":01,"arrived_ms":1,"hash"#),
        (r#"1}","hash"#, r#"1}","partition":2147483648,"offset":1,"arrived_ms":1,"hash"#),
        (r#""caused":0"#, r#""caused":0,"warning":null"#),
    ] {
        let edited = changed(&golden(), 6, old, new);
        // A leading zero is not JSON, so it cannot be hashed again here.
        let is_json = !new.contains(":01");
        let verdict = audit(if is_json { rehash(&edited) } else { edited }).verdict();
        assert_eq!(verdict, if is_json { Mismatch } else { Tampered }, "{new}");
    }
}

#[test]
fn a_ledger_that_ends_among_results_is_incomplete() {
    let start: String = golden().split_inclusive('\n').take(3).collect();
    assert_eq!(outcome(&audit(start)), (Incomplete, Some(3)));
}

#[test]
fn a_good_event_cannot_be_hidden_as_malformed_or_in_another_ledger() {
    let event = r#"{\"v\":1,\"id\":\"e\",\"type\":\"betting_closed\",\"pit\":\"main\",\"at\":\"2026-03-01T20:00:00Z\",\"round\":\"r1\"}"#;
    for text in [event, r#"{\"pit\":\"other\"}"#] {
        let forged = changed(&text_of(FORWARDED), 9, "not JSON", text);
        assert_eq!(outcome(&audit(rehash(&forged))), (Mismatch, Some(5)));
    }
}

#[test]
fn a_forward_that_nobody_sent_or_to_the_wrong_partition_gets_a_notice() {
    let notices = |seq, old, new| {
        let report = audit(rehash(&changed(&text_of(FORWARDED), seq, old, new)));
        assert_eq!(report.verdict(), Verified);
        report.notices().map(|notice| notice.seq.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(notices(3, "669148", "669149"), [4]);
    assert_eq!(notices(3, r#""to_partition":1"#, r#""to_partition":2"#), [3]);
}

#[test]
fn first_controls_need_the_root_that_is_their_origin() {
    let under = |key| {
        let roots = VerifierKey::parse_many(key).unwrap();
        outcome(&try_audit(golden(), &Request { roots, ..Request::default() }).unwrap())
    };
    let root = "casino.example/live+4442c3b7+AdYgEzdkl8sd3AM83OEiao6NF/QTxWZlV6akoQxHdqKQ";
    assert_eq!(under(root), (Verified, None));
    assert_eq!(
        under("kim+ea76af4f+AVZjmZGI0bz1XcDz/4eLgBhAGCPjJHRXEyNj0d5mOp+o"),
        (Mismatch, Some(2))
    );
}

#[test]
fn figures_past_128_bits_stop_the_engine_before_they_overflow() {
    assert_eq!(Jackpot::from_figures([i128::MAX; 5]).checked(), Err(Undecidable::Overflow));
    assert_eq!(Jackpot::from_figures([1; 5]).checked(), Err(Undecidable::Unbalanced));
}

#[test]
fn no_changed_byte_is_verified() {
    let export = text_of(FORWARDED).into_bytes();
    for position in (0..export.len() - 1).step_by(7) {
        let mut damaged = export.clone();
        damaged[position] ^= 1 << (position % 8);
        let verdict = try_audit(damaged, &Request::default()).map(|report| report.verdict());
        assert!(!matches!(verdict, Ok(Verified)), "byte {position}");
    }
}
