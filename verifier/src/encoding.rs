//! Files that a shell or an editor saved as UTF-16 or UTF-32.

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Ends the text where a unit is no character. No UTF-8 has this byte.
const BROKEN: u8 = 0xff;

/// Turns UTF-16 or UTF-32 into UTF-8, a piece at a time. A byte order mark stays in the text.
#[derive(Debug)]
pub struct Transcoder {
    width: usize,
    big_endian: bool,
    unfinished: Vec<u8>,
    broken: bool,
}

impl Transcoder {
    /// The one that a file's first four bytes call for, if any.
    pub fn for_start(start: &[u8]) -> Option<Self> {
        let (width, big_endian) = match start {
            [0xff, 0xfe, 0, 0, ..] => (4, false),
            [0xff, 0xfe, ..] => (2, false),
            [0xfe, 0xff, ..] => (2, true),
            [0, 0, _, _, ..] => (4, true),
            [0, _, _, _, ..] => (2, true),
            [_, 0, 0, 0, ..] => (4, false),
            [_, 0, _, _, ..] => (2, false),
            _ => return None,
        };
        Some(Self { width, big_endian, unfinished: Vec::new(), broken: false })
    }

    pub fn feed(&mut self, piece: &[u8], text: &mut Vec<u8>) {
        if self.broken {
            return;
        }
        self.unfinished.extend_from_slice(piece);
        let mut start = 0;
        while let Some((code, length)) = self.code_point(start) {
            let Some(character) = char::from_u32(code) else {
                self.broken = true;
                return text.push(BROKEN);
            };
            text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            start += length;
        }
        self.unfinished.drain(..start);
    }

    pub fn finish(&mut self, text: &mut Vec<u8>) {
        if !self.broken && !self.unfinished.is_empty() {
            text.push(BROKEN);
        }
        self.broken = true;
    }

    pub fn has_ended(&self) -> bool {
        self.broken
    }

    fn code_point(&self, start: usize) -> Option<(u32, usize)> {
        let high = self.unit(start)?;
        if self.width == 2 && (0xd800..0xdc00).contains(&high) {
            let low = self.unit(start + 2)?;
            if (0xdc00..0xe000).contains(&low) {
                return Some((0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 4));
            }
        }
        Some((high, self.width))
    }

    fn unit(&self, start: usize) -> Option<u32> {
        let bytes = self.unfinished.get(start..start + self.width)?.iter();
        let append = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
        Some(if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }
}

/// A whole file as it would be in UTF-8, without a byte order mark. It may still not be UTF-8.
pub fn transcode(mut file: Vec<u8>) -> Vec<u8> {
    if let Some(mut transcoder) = Transcoder::for_start(&file) {
        let mut text = Vec::new();
        file.chunks(1 << 16).for_each(|piece| transcoder.feed(piece, &mut text));
        transcoder.finish(&mut text);
        file = text;
    }
    if file.starts_with(BYTE_ORDER_MARK) {
        file.drain(..BYTE_ORDER_MARK.len());
    }
    file
}

/// The text of a key, checkpoint or policy file, as it was before mail or an editor changed it.
pub fn mailed_text(file: &[u8]) -> Option<String> {
    Some(
        String::from_utf8(transcode(file.to_vec())).ok()?.replace("\r\n", "\n").replace('\r', "\n"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_of_surrogates_may_span_two_pieces() {
        let file: Vec<u8> = "{\"🂡".encode_utf16().flat_map(u16::to_be_bytes).collect();
        let (mut transcoder, mut text) = (Transcoder::for_start(&file).unwrap(), Vec::new());
        file.chunks(1).for_each(|piece| transcoder.feed(piece, &mut text));
        assert_eq!(text, "{\"🂡".as_bytes());
    }

    #[test]
    fn a_unit_that_is_no_character_ends_the_text() {
        assert_eq!(transcode(b"a\0b\0\0\xdcc\0".to_vec()), b"ab\xff");
        assert_eq!(transcode(b"a\0b\0c".to_vec()), b"ab\xff");
    }
}
