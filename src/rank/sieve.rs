//! Skips the words that cannot be a term of the query, without a branch for each word.
//!
//! This is the Shift-And algorithm. The state is 16 lanes of four bits, and each lane looks for a
//! gap and then the first three letters of some of the query's words. Stemming keeps those letters.
//! Words that share a lane only let more through.

use std::ops::Range;

use super::terms::is_gap;

const LANES: u32 = 16;
/// The bit of each lane that says a gap has just been read.
const AFTER_GAP: u64 = 0x1111_1111_1111_1111;
const AFTER_ONE_LETTER: u64 = AFTER_GAP << 1;
/// The first lane is for words of two letters, and so ends a bit early.
const MATCHED: u64 = (AFTER_GAP << 3) | 0b0100;

#[derive(Debug, Clone)]
pub struct Sieve {
    /// For each byte, the bits that it sets outright and the bits that it lets advance.
    steps: [(u64, u64); 256],
}

impl Sieve {
    pub fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut advances = [0_u64; 256];
        for word in words {
            let word = deunicode::deunicode(word).to_ascii_lowercase().into_bytes();
            let lane = match word[..] {
                [first, _, _, ..] => 1 + u32::from(first) % (LANES - 1),
                _ => 0,
            };
            for (bit, letter) in (4 * lane + 1..).zip(word.into_iter().take(3)) {
                advances[usize::from(letter)] |= 1 << bit;
                advances[usize::from(letter.to_ascii_uppercase())] |= 1 << bit;
            }
        }
        let step = |byte: usize| match byte as u8 {
            // Dashes, arrows, boxes and ticks (U+2000 to U+2BFF) are common, and part words. Any
            // other character has a first or second byte outside these.
            0xe2 | 0x80..=0xaf => (AFTER_GAP, 0),
            // It may lose an accent and become anything.
            0xb0.. => (MATCHED, 0),
            // A capital can begin a part of a name.
            b'A'..=b'Z' => (advances[byte] & AFTER_ONE_LETTER, advances[byte]),
            gap if is_gap(gap) => (AFTER_GAP, 0),
            _ => (0, advances[byte]),
        };
        Self { steps: std::array::from_fn(step) }
    }

    /// The next stretch between two gaps that may hold a term. `from` is 0 or the end of the last one.
    pub fn next_run(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        let mut state = AFTER_GAP;
        let at = from
            + bytes[from..].iter().position(|&byte| {
                let (sets, advances) = self.steps[usize::from(byte)];
                state = ((state << 1) & advances) | sets;
                state & MATCHED != 0
            })?;
        let start = bytes[..at].iter().rposition(|&byte| is_gap(byte)).map_or(0, |gap| gap + 1);
        let length = bytes[at..].iter().position(|&byte| is_gap(byte));
        Some(start..length.map_or(bytes.len(), |length| at + length))
    }
}
