//! Knows the remarks of kcat and Kafka's console consumer, so that they are not taken for forgery.

use memchr::{memchr2, memmem, memrchr};

const PHRASES: [&str; 6] = [
    "% Reached ",
    "% Group ",
    "% ERROR",
    "Processed a total of ",
    "terminating consumer process",
    "[Consumer clientId=",
];

/// The same words in an entry's string are no remark, since a quote follows them.
pub fn end_first_line(text: &[u8]) -> bool {
    let line = &text[..memchr2(b'\r', b'\n', text).unwrap_or(0)];
    let unquoted = &line[memrchr(b'"', line).unwrap_or(0)..];
    PHRASES.iter().any(|phrase| memmem::find(unquoted, phrase.as_bytes()).is_some())
}
