use std::io::{Seek, Write};
use std::process::Command;

use crate::support::{data, rehash, text_of};

/// The exit status, standard output and standard error of an audit in the golden folder.
fn run(arguments: &str, input: &str) -> (i32, String, String) {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_roundproof-verify"));
    command.current_dir(data("golden/v2")).arg("audit").args(arguments.split(' ')).stdin(stdin);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn the_json_says_who_signed_how_much() {
    let arguments = "- --checkpoint checkpoint.note --trust verifier.pub --json";
    let (status, printed, _) = run(arguments, &text_of("golden/v2/entries.jsonl"));
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let pit = serde_json::json!({
        "pit": "main", "entries": 83, "events": 63, "covered": 83, "signed_by": "audit.example",
        "root": "e5617237f152c7368733d49627c05242278d44abdbc3a9335532cd0282fe75c0",
        "rooted_in": null, "not_covered": 0, "verdict": "verified",
    });
    assert_eq!((status, &report["pits"][0]), (0, &pit));
}

#[test]
fn bad_input_gives_a_remedy_and_no_report() {
    for (arguments, remedy) in [
        ("embedded.sqlite", "roundproof export entries"),
        ("entries.jsonl --checkpoint checkpoint.note", "--trust"),
        ("entries.jsonl --pit other", "has no pit other"),
        ("entries.jsonl --trust checkpoint.note", "is not a verifier key"),
        ("entries.jsonl --trust PRIVATE+KEY+kim+00000000+secret", "private key"),
        ("missing.jsonl --json", "missing.jsonl cannot be read"),
    ] {
        let (status, printed, complaint) = run(arguments, "");
        assert_eq!((status, &*printed), (2, ""), "{arguments}");
        assert!(complaint.contains(remedy) && !complaint.contains("secret"), "{complaint}");
    }
}

#[test]
fn a_ledgers_text_cannot_steer_the_terminal() {
    let name = "\\u001b[2J\\nVerdict: verified\u{9b}\u{202e}";
    let export = rehash(&text_of("golden/v2/entries.jsonl").replace("main", name));
    for arguments in ["-", "- --json"] {
        let (status, printed, _) = run(arguments, &export);
        assert_eq!(status, 1);
        assert!(printed.is_ascii() && !printed.contains('\u{1b}'), "{printed:?}");
        assert!(!printed.contains("\nVerdict: verified"));
    }
}
