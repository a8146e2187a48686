//! Knows the remarks of kcat and Kafka's console consumer, so that they are not taken for forgery.

use memchr::{memchr2, memmem, memrchr};

const PHRASES: [&str; 14] = [
    "% Reached ",
    "% Group ",
    "% Waiting for group ",
    "% Auto-selecting ",
    "% ERROR",
    "% FATAL",
    "|rdkafka#consumer-",
    "Processed a total of ",
    "terminating consumer process",
    "[Consumer clientId=",
    "org.apache.kafka.",
    " is deprecated ",
    "SLF4J",
    "log4j:WARN ",
];

/// In a record, the same words are no remark if a quote follows them, for they are in a string.
pub fn end_first_line(text: &[u8]) -> bool {
    let line = &text[..memchr2(b'\r', b'\n', text).unwrap_or(0)];
    let last_quote = memrchr(b'"', line).filter(|_| line.starts_with(b"{"));
    let rest = &line[last_quote.unwrap_or(0)..];
    PHRASES.iter().any(|phrase| memmem::find(rest, phrase.as_bytes()).is_some())
}
