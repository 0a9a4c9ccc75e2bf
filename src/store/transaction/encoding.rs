//! Turns a file into text and back without changing a byte that nobody edited.
//!
//! The one exception is a file that begins with CR line ends and goes on with LF: it gets LF.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::text;

/// While a file is being edited, each byte that is not UTF-8 stands as this code point plus its value.
const ESCAPES: u32 = 0x10_FE00;

fn escaped_byte(c: char) -> Option<u8> {
    u32::from(c).checked_sub(ESCAPES)?.try_into().ok()
}

/// Whether `c` stands for bytes that were not text, as either a transaction or a plain read shows them.
pub fn is_undecoded(c: char) -> bool {
    c == char::REPLACEMENT_CHARACTER || escaped_byte(c).is_some()
}

/// How a file was saved.
#[derive(Debug, Clone, Copy, Default)]
pub struct Saved {
    /// What its byte-order mark says, if it has one.
    marked: Option<&'static Encoding>,
    /// Whether every line ends in CR alone.
    has_cr_lines: bool,
}

impl Saved {
    /// `None` for UTF-16 that is damaged, and so could not be written back.
    pub fn decode(mut bytes: Vec<u8>) -> Option<(Self, String)> {
        let mark = Encoding::for_bom(&bytes);
        bytes.drain(..mark.map_or(0, |(_, length)| length));
        let marked = mark.map(|(encoding, _)| encoding);
        let text = match marked.filter(|encoding| *encoding != UTF_8) {
            Some(utf16) => {
                utf16.decode_without_bom_handling_and_without_replacement(&bytes)?.into_owned()
            }
            None if has_escapes(&bytes) => escape(&bytes),
            None => String::from_utf8(bytes).unwrap_or_else(|invalid| escape(invalid.as_bytes())),
        };
        let has_cr_lines = !text.contains('\n') && text.contains('\r');
        Some((Self { marked, has_cr_lines }, text::without_cr_lines(text.into()).into_owned()))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        if self.has_cr_lines {
            let text = text::unix_lines(text).replace('\n', "\r");
            return Self { has_cr_lines: false, ..self }.encode(&text);
        }
        let mark = self.marked.map_or("", |_| "\u{feff}");
        if let Some(utf16) = self.marked.filter(|encoding| *encoding != UTF_8) {
            let order = if utf16 == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            return mark.encode_utf16().chain(text.encode_utf16()).flat_map(order).collect();
        }
        if !has_escapes(text.as_bytes()) {
            return [mark, text].concat().into_bytes();
        }
        let mut bytes = mark.as_bytes().to_vec();
        for c in text.chars() {
            match escaped_byte(c) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes
    }
}

/// In UTF-8 every escape begins with this byte, and almost nothing else does.
fn has_escapes(bytes: &[u8]) -> bool {
    memchr::memchr(0xF4, bytes).is_some()
}

fn escape(bytes: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(ESCAPES + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                Some(_) => {
                    text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(escape))
                }
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_file_with_cr_line_ends_is_edited_as_lines_and_keeps_them() {
        let (saved, text) = Saved::decode(b"# A\r\rb\r".to_vec()).unwrap();
        assert_eq!(text, "# A\n\nb\n");
        assert_eq!(saved.encode(&format!("{text}c\r\nd\n")), b"# A\r\rb\rc\rd\r");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_come_back(
            mark in prop::sample::select(vec![&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF", "\u{10fe41}".as_bytes()]),
            rest in prop::collection::vec(any::<u8>(), 0..24),
        ) {
            let bytes = [mark, &rest].concat();
            match Saved::decode(bytes.clone()) {
                Some((saved, text)) => prop_assert_eq!(saved.encode(&text), bytes),
                None => prop_assert!(bytes[0] >= 0xFE),
            }
        }
    }
}
