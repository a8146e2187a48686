//! JSON spelt as entries are, which for strings and integers is also as RFC 8785 spells it.

use std::fmt;

use super::Json;

/// Appends what stands between a string's quotes.
pub fn escape(string: &str, out: &mut Vec<u8>) {
    let is_plain = |byte: u8| byte >= b' ' && byte != b'"' && byte != b'\\';
    if string.bytes().all(is_plain) {
        return out.extend_from_slice(string.as_bytes());
    }
    for byte in string.bytes() {
        match byte {
            _ if is_plain(byte) => out.push(byte),
            b'"' | b'\\' => out.extend([b'\\', byte]),
            0x08 => out.extend(b"\\b"),
            b'\t' => out.extend(b"\\t"),
            b'\n' => out.extend(b"\\n"),
            0x0c => out.extend(b"\\f"),
            b'\r' => out.extend(b"\\r"),
            _ => out.extend(format!("\\u{byte:04x}").as_bytes()),
        }
    }
}

impl Json<'_> {
    pub fn write(&self, out: &mut Vec<u8>) {
        self.write_with(out, &|number, out| {
            out.extend(Json::Number(number).integer_text().unwrap_or(number).as_bytes());
        });
    }

    pub fn write_with(&self, out: &mut Vec<u8>, write_number: &impl Fn(&str, &mut Vec<u8>)) {
        match self {
            Self::Null => out.extend(b"null"),
            Self::Flag(true) => out.extend(b"true"),
            Self::Flag(false) => out.extend(b"false"),
            Self::Number(number) => write_number(number, out),
            Self::String(string) => quote(string, out),
            Self::Array(items) => {
                out.push(b'[');
                for (position, item) in items.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    item.write_with(out, write_number);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (position, (name, value)) in members.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    quote(name, out);
                    out.push(b':');
                    value.write_with(out, write_number);
                }
                out.push(b'}');
            }
        }
    }
}

fn quote(string: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    escape(string, out);
    out.push(b'"');
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        formatter.write_str(&String::from_utf8_lossy(&bytes))
    }
}
