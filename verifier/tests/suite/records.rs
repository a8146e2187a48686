use roundproof_verify::fingerprint::Fingerprint;
use roundproof_verify::records::{Card, Record, Time, pit_named_by};

/// The content of a `betting_closed` with these further members, unless it is malformed.
fn content(more: &str) -> Option<Fingerprint> {
    let text = format!(
        r#"{{"v":1,"type":"betting_closed","id":"e","pit":"p","at":"2026-03-01T20:00:00Z","round":"r",{more}}}"#
    );
    Some(Record::parse(text.as_bytes()).ok()?.event().ok()?.content())
}

fn meta(value: &str) -> Option<Fingerprint> {
    content(&format!(r#""meta":{{"a":{value}}}"#))
}

fn nested(depth: usize, innermost: &str) -> String {
    format!("{}{innermost}{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn a_name_may_not_repeat_even_if_it_is_escaped_or_null() {
    assert!(content(r#""x":null"#).is_some());
    assert!(content(r#""x":null,"\u0078":null"#).is_none());
    let many: String = (0..100).map(|number| format!(r#""x{number}":null,"#)).collect();
    assert!(content(&format!(r#"{many}"y":null"#)).is_some());
    assert!(content(&format!(r#"{many}"x7":null"#)).is_none());
    assert!(content(&format!(r#"{many}"y":1"#)).is_none());
}

#[test]
fn depth_and_digits_have_exact_limits() {
    assert!(meta(&nested(14, "1")).is_some() && meta(&nested(15, "")).is_none());
    assert!(meta(&nested(30_000, "")).is_none());
    for ending in ["", ".5"] {
        assert!(meta(&format!("-{}{ending}", "9".repeat(4300))).is_some());
        assert!(meta(&format!("{}{ending}", "9".repeat(4301))).is_none());
    }
}

#[test]
fn numbers_in_meta_are_compared_by_value() {
    let same = [("1", "1.0"), ("0", "-0.0"), ("-0", "0e5"), ("1e999", "2e999"), ("0.5", "5e-1")];
    for (one, other) in same.into_iter().chain([("1e23", "99999999999999991611392")]) {
        assert_eq!(meta(one).unwrap(), meta(other).unwrap(), "{one}");
    }
    let different =
        [("1e23", "100000000000000000000000"), ("1", "true"), ("1", "\"1\""), ("1e999", "-1e999")];
    for (one, other) in different {
        assert_ne!(meta(one).unwrap(), meta(other).unwrap(), "{one}");
    }
}

#[test]
fn a_time_is_read_to_the_microsecond_in_utc() {
    for (text, expected) in [
        ("2026-03-01 00:00:00.1234569+08:00", Some("2026-02-28T16:00:00.123456Z")),
        ("1999-12-31t23:30:00-01:00", Some("2000-01-01T00:30:00.000000Z")),
        ("2026-03-01T05:59:60.٣z", Some("2026-03-01T05:59:59.999999Z")),
        ("2026-03-01T05:59:6012Z", Some("2026-03-01T05:59:59.999999Z")),
        ("2026-03-01T05:58:60Z", None),
        ("2026-03-01T05:59:59.٣Z", None),
        ("2100-02-29T00:00:00Z", None),
        ("2200-01-01T00:00:00Z", None),
        ("2026-03-01T00:00:00+24:00", None),
        ("2026-03-01T00:00é00Z", None),
        ("2026-03-01T00:00:0é00:00", None),
    ] {
        assert_eq!(Time::parse(text).map(|time| time.to_string()).as_deref(), expected, "{text}");
    }
}

#[test]
fn a_card_has_several_spellings_and_no_others() {
    assert_eq!(Card::parse("1\u{fe0e}0 ♦\u{fe0f}").unwrap().to_string(), "Td");
    for text in ["", "A", "1s", "A  s", " As", "As ", "Aſ", "\u{212a}s"] {
        assert_eq!(Card::parse(text), None, "{text}");
    }
}

#[test]
fn a_malformed_record_names_its_pit_loosely() {
    let pit = |more: &str| pit_named_by(format!(r#"{{"pit":"a","x":{more}}}"#).as_bytes());
    assert_eq!(pit(r#"-Infinity,"pit":-0"#).as_deref(), Some("0"));
    assert_eq!(pit(&nested(200, "")).as_deref(), Some("a"));
    assert_eq!(pit(&nested(200, "1")), None);
}
