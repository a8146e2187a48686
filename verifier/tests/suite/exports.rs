//! The forms that an export may take, and its reading by several threads.

use std::io::Write;
use std::num::NonZeroUsize;

use flate2::{Compression, write::GzEncoder};
use roundproof_verify::audit::{PitAuditor, Request, Workspace};
use roundproof_verify::export::{self, Source};
use roundproof_verify::findings::Verdict::{self, *};

use crate::support::{Ledgers, audit, outcome, rehash, text_of, try_audit};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_form_of_an_export_has_its_verdict() {
    let text = text_of("golden/v2/entries.jsonl");
    let (bytes, lines) = (text.as_bytes(), text.lines().collect::<Vec<_>>());
    let backwards: Vec<_> = lines.iter().rev().copied().collect();
    let cases: [(Vec<u8>, Verdict); 17] = [
        (format!("\u{feff}{}", lines.join("\r\n")).into(), Verified),
        (lines.join("\r").into(), Verified),
        (format!("[{}]", lines.join(",")).into(), Verified),
        (format!("{}\n{}", backwards[0], backwards.join("\n")).into(), Verified),
        (text.encode_utf16().flat_map(u16::to_le_bytes).collect(), Verified),
        (text.chars().flat_map(|it| u32::from(it).to_be_bytes()).collect(), Verified),
        ([gzip(&bytes[..999]), vec![0; 3], gzip(&bytes[999..])].concat(), Verified),
        (Vec::new(), Incomplete),
        (bytes[..bytes.len() - 9].into(), Incomplete),
        (gzip(bytes)[..12].into(), Incomplete),
        (format!("[{}", lines.join(",")).into(), Incomplete),
        (lines[1..].join("\n").into(), Incomplete),
        (text.replace(r#","pit":"#, r#", "pit": "#).into(), Incomplete),
        (text.replace(r#""engine":2"#, r#""engine":3"#).into(), Incomplete),
        (format!("{text}a remark\n").into(), Tampered),
        (format!("{text}{text}").into(), Tampered),
        (format!("{text}{}", "{".repeat(3 << 20)).into(), Tampered),
    ];
    for (number, (export, verdict)) in cases.into_iter().enumerate() {
        assert_eq!(audit(export).verdict(), verdict, "case {number}");
    }
}

#[test]
fn events_are_not_an_export() {
    let error = try_audit(text_of("golden/v2/events.jsonl"), &Request::default()).unwrap_err();
    assert_eq!(error.exit_status(), 2);
}

/// A golden night, with this many other rounds opened after one in every `gaps` events.
fn long_night(night: &str, pit: &str, rounds: usize, gaps: usize) -> Vec<String> {
    let mut events = Vec::new();
    for (number, event) in night.lines().enumerate() {
        events.push(event.replace(r#""main""#, &format!("\"{pit}\"")));
        events.extend((0..rounds).filter(|_| number % gaps == 0).map(|round| {
            let start = r#""v":1,"type":"round_opened","id":"e","at":"2026-03-01T20:00:00Z""#;
            format!(r#"{{{start},"pit":"{pit}","round":"{number}-{round}","table":"T"}}"#)
        }));
    }
    events
}

#[test]
fn a_round_is_the_same_after_it_was_spilt() {
    let night = text_of("golden/v2/events.jsonl");
    let sequel = text_of("golden/v2/sequel-events.jsonl");
    let export = Ledgers::settle(long_night(&format!("{night}{sequel}{night}"), "main", 2100, 11));
    // With so many cores, none has room for an idle round.
    let mut workspace = Workspace::new(NonZeroUsize::MAX);
    let mut auditor = PitAuditor::new("main", []);
    for entry in export.lines() {
        auditor.take(entry.as_bytes(), &mut workspace, &mut ()).unwrap();
    }
}

#[test]
fn the_report_is_the_same_on_any_number_of_cores() {
    let night = text_of("golden/v1/events.jsonl");
    let nights = ["c", "a", "b"].map(|pit| Ledgers::settle(long_night(&night, pit, 40, 1)));
    let forged = rehash(&nights[1].replacen(r#""amount":1000,"s"#, r#""amount":1001,"s"#, 1));
    let edited = |night: &str| format!("{}{}", &night[..night.len() - 4], "x\"}\n");
    let lines = nights.each_ref().map(|night| night.split_inclusive('\n').collect::<Vec<_>>());
    for (export, verdict, pit) in [
        (nights.concat(), Verified, None),
        (
            (0..lines[0].len()).flat_map(|at| lines.each_ref().map(|it| it[at])).collect(),
            Verified,
            None,
        ),
        (format!("{}{forged}{}", nights[0], nights[2]), Mismatch, Some("a")),
        (
            format!("{forged}{}{}", edited(&nights[0]), nights[2].replace("e1", "e0")),
            Tampered,
            Some("c"),
        ),
    ] {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(export.as_bytes()).unwrap();
        let reports = [1, 3].map(|cores| {
            let (source, cores) =
                (Source::open(file.path()).unwrap(), NonZeroUsize::new(cores).unwrap());
            export::audit(source, &Request::default(), cores).unwrap()
        });
        assert_eq!(outcome(&reports[0]).0, verdict);
        assert_eq!(reports[0].findings().next().and_then(|it| it.pit.as_deref()), pit);
        let [one, three] = reports.map(|report| serde_json::to_string(&report).unwrap());
        assert_eq!(one, three);
    }
}

/// Of forty cores, small pits take all but one. The four large ones crowd its share of the room, and
/// wait in its backlog. A single core has room for them all.
#[test]
fn pits_that_wait_for_room_are_audited_all_the_same() {
    let night = text_of("golden/v1/events.jsonl");
    let rounds = 1000 / night.lines().count();
    let nights =
        ["a", "b", "c", "d"].map(|pit| Ledgers::settle(long_night(&night, pit, rounds, 1)));
    let lines = nights.each_ref().map(|night| night.split_inclusive('\n').collect::<Vec<_>>());
    let mut turns: Vec<String> =
        (0..lines[0].len()).flat_map(|at| lines.each_ref().map(|it| it[at].to_owned())).collect();
    let small =
        (1..40).flat_map(|pit| long_night(&night, &pit.to_string(), 0, 1).into_iter().take(1));
    turns.insert(0, Ledgers::settle(small));
    let audit_on = |cores, turns: &[String]| {
        let source = Source::stream("The export", std::io::Cursor::new(turns.concat())).unwrap();
        export::audit(source, &Request::default(), NonZeroUsize::new(cores).unwrap()).unwrap()
    };
    let [one, forty] =
        [1, 40].map(|cores| serde_json::to_string(&audit_on(cores, &turns)).unwrap());
    assert!(one == forty && one.starts_with(r#"{"verdict":"verified""#));

    let last_four = turns.len() - 4;
    turns[last_four - 2..].iter_mut().for_each(|line| *line = line.replace("2026", "2027"));
    turns.push("a remark\n".to_owned());
    let report = audit_on(40, &turns);
    assert_eq!(outcome(&report), (Tampered, Some(lines[0].len() as u64 - 1)));
    assert_eq!(report.findings[0].pit.as_deref(), Some("c"));
}
