//! Counting o200k tokens.
//!
//! The real tokenizer takes a quarter of a second to load, so budgets use [`estimate`]. It cuts
//! text into the same pieces as o200k and looks each up in `o200k.bloom`, a Bloom filter of the
//! vocabulary. Most pieces are one token; the rest are split greedily and charged extra. That keeps
//! the estimate close for prose and safe for hashes, emoji and other languages, where a count by
//! bytes is out by a factor of three.

static VOCABULARY: &[u8] = include_bytes!("o200k.bloom");

const FILTER_BITS: u64 = 1 << 21;
const PROBES: u64 = 7;

/// Costs are in hundredths of a token. A whole piece pays for the filter's false positives.
const WHOLE_PIECE: usize = 101;
/// A greedy split finds fewer parts than byte-pair merging does.
const PART_OF_PIECE: usize = 112;
/// How far a token is extended past its last match before the search gives up.
const LOOKAHEAD_BYTES: usize = 3;
const LONGEST_PART: usize = 16;

/// The exact count. The first call loads the tokenizer.
pub fn exact(text: &str) -> usize {
    // The tokenizer is quadratic in the length of a piece, and panics on a very long one.
    let mut chunks = Vec::new();
    let (mut start, mut end) = (0, 0);
    for piece in pieces(text) {
        end += piece.len();
        while end - start > 4096 {
            let cut = if piece.len() > 4096 { text.floor_char_boundary(start + 4096) } else { end };
            chunks.push(&text[start..cut]);
            start = cut;
        }
    }
    chunks.push(&text[start..]);
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    chunks.iter().map(|chunk| tokenizer.encode_ordinary(chunk).len()).sum()
}

/// A few per cent over [`exact`], with nothing to load.
pub fn estimate(text: &str) -> usize {
    hundredths(text).div_ceil(100)
}

/// [`estimate`] without the rounding, for adding up many short texts.
pub(crate) fn hundredths(text: &str) -> usize {
    let cost = |piece: &str| match is_token(piece.as_bytes()) {
        true => WHOLE_PIECE,
        false => PART_OF_PIECE * parts(piece.as_bytes()),
    };
    pieces(text).map(cost).sum()
}

/// The longest start of `text` that is estimated at no more than `limit` tokens, ending with a whole
/// line if that keeps most of it.
pub fn truncate(text: &str, limit: usize) -> &str {
    let (mut end, mut spent) = (0, 0);
    for piece in pieces(text) {
        spent += hundredths(piece);
        if spent > limit.saturating_mul(100) {
            let line_end = text[..end].rfind('\n').filter(|&line_end| line_end > end / 2);
            return &text[..line_end.unwrap_or(end)];
        }
        end += piece.len();
    }
    text
}

fn parts(mut piece: &[u8]) -> usize {
    let mut count = 0;
    while !piece.is_empty() {
        let (mut longest, mut length) = (1, 2);
        while length <= piece.len().min(longest + LOOKAHEAD_BYTES).min(LONGEST_PART) {
            if is_token(&piece[..length]) {
                longest = length;
            }
            length += 1;
        }
        piece = &piece[longest..];
        count += 1;
    }
    count
}

fn is_token(bytes: &[u8]) -> bool {
    bytes.len() <= 2 * LONGEST_PART
        && bits(bytes).all(|bit| VOCABULARY[bit / 8] & (1 << (bit % 8)) != 0)
}

/// FNV-1a and a final mix, written out because the filter on disk depends on them.
fn bits(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
    let hash = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (first, stride) = (hash >> 43, (hash >> 22) | 1);
    (0..PROBES).map(move |probe| ((first + probe * stride) % FILTER_BITS) as usize)
}

/// The stretches that no o200k token crosses.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(piece_length(text)?);
        Some(piece)
    })
}

fn piece_length(text: &str) -> Option<usize> {
    let is_break = |c| matches!(c, '\r' | '\n');
    let is_mark = |c: char| !c.is_whitespace() && !c.is_alphanumeric();
    let mut chars = text.chars();
    let (first, second) = (chars.next()?, chars.next());

    if first.is_numeric() && !first.is_alphabetic() {
        return Some(text.chars().take(3).take_while(|c| c.is_numeric()).map(char::len_utf8).sum());
    }
    if first.is_alphabetic() || (!is_break(first) && second.is_some_and(char::is_alphabetic)) {
        let word = if first.is_alphabetic() { 0 } else { first.len_utf8() };
        return Some(past(text, past(text, word, char::is_uppercase), |c| {
            c.is_alphabetic() && !c.is_uppercase()
        }));
    }
    if is_mark(first) || (first == ' ' && second.is_some_and(is_mark)) {
        return Some(past(text, past(text, first.len_utf8(), is_mark), |c| {
            matches!(c, '\r' | '\n' | '/')
        }));
    }
    let space = &text[..past(text, 0, char::is_whitespace)];
    // The last space goes with the word after it.
    let before_last = space.char_indices().last().map_or(0, |(at, _)| at);
    Some(match space.rfind(is_break) {
        Some(line_end) => line_end + 1,
        None if before_last > 0 && space.len() < text.len() => before_last,
        None => space.len(),
    })
}

/// Where the run of characters that begins at `from` ends.
fn past(text: &str, from: usize, takes: impl Fn(char) -> bool) -> usize {
    text.len() - text[from..].trim_start_matches(takes).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a change to the hash, `UPDATE_BLOOM=1 cargo test --lib rank::tokens` writes the file.
    #[test]
    fn the_filter_is_the_o200k_vocabulary() {
        let tokenizer = tiktoken_rs::o200k_base_singleton();
        let mut filter = vec![0_u8; FILTER_BITS as usize / 8];
        for token in (0..).map_while(|rank| tokenizer.decode_bytes(&[rank]).ok()) {
            bits(&token).for_each(|bit| filter[bit / 8] |= 1 << (bit % 8));
        }
        if option_env!("UPDATE_BLOOM").is_some() {
            std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/src/rank/o200k.bloom"), &filter)
                .unwrap();
        }
        assert!(filter == VOCABULARY);
    }

    #[test]
    fn the_estimate_is_just_over_the_count_for_prose_and_code() {
        for text in
            [include_str!("tokens.rs"), include_str!("terms.rs"), include_str!("../text.rs")]
        {
            let ratio = estimate(text) as f64 / exact(text) as f64;
            assert!((1.0..1.07).contains(&ratio), "{ratio}");
        }
    }

    #[test]
    fn the_estimate_holds_for_text_that_is_not_english() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut noise = |alphabet: &str| -> String {
            let alphabet: Vec<char> = alphabet.chars().collect();
            (0..4000).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
        };
        for text in [
            noise("0123456789abcdef"),
            noise("abcdefghijklmnopqrstuvwxyz    "),
            noise("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/"),
            noise("{}[]()<>|-=*#`~ \n\t"),
            noise("🎉✅🧪🏗️👩‍💻 "),
            noise("的一是不了人我在有他这为之大来以个中上们龘齉。"),
            "결제 모듈은 반드시 멱등 키를 사용해야 하며, 재시도는 세 번까지만 허용한다.\n"
                .repeat(40),
            "Повторные запросы всегда используют ключ идемпотентности.\n".repeat(40),
            "Zahlungsaufträge dürfen höchstens dreimal wiederholt werden.\n".repeat(40),
            "Maksutapahtumia yritetään uudelleen korkeintaan kolmesti.\n".repeat(40),
            "भुगतान को अधिकतम तीन बार दोहराया जा सकता है।\n".repeat(40),
        ] {
            let ratio = estimate(&text) as f64 / exact(&text) as f64;
            assert!((1.0..1.4).contains(&ratio), "{ratio}: {}", crate::text::clip(&text, 30));
        }
    }

    #[test]
    fn one_endless_word_is_counted() {
        let word = "a".repeat(40_000);
        assert!(exact(&word) <= estimate(&word));
    }

    #[test]
    fn truncation_ends_on_a_line_within_the_limit() {
        let text = "one two three four\n".repeat(10);
        assert_eq!(truncate(&text, 13), "one two three four\none two three four");
        assert_eq!(truncate(&text, 1000), text);
    }
}
