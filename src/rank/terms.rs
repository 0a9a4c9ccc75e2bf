//! Text as terms: words without their case, accents and endings.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// Cutting a stem here joins what suffix rules miss, in English and in other languages.
const STEM_LETTERS: usize = 8;

/// What the forms of one word have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u64);

impl Term {
    /// `None` for a word that says nothing about a topic.
    pub fn of(word: &str) -> Option<Self> {
        if word.is_ascii() {
            Self::of_ascii(word.as_bytes())
        } else if word.starts_with(is_unspaced) {
            Some(Self::hash(word.as_bytes()))
        } else {
            Self::of_ascii(deunicode::deunicode(word).as_bytes())
        }
    }

    fn of_ascii(word: &[u8]) -> Option<Self> {
        let mut buffer = [0; 40];
        let length = word.len().min(buffer.len());
        let lower = &mut buffer[..length];
        lower.copy_from_slice(&word[..length]);
        lower.make_ascii_lowercase();
        if length < 2 || is_stop_word(lower) {
            return None;
        }
        // Codes such as `CS8618` and `CS8625` differ where words only inflect.
        Some(Self::hash(if lower.iter().any(u8::is_ascii_digit) { lower } else { stem(lower) }))
    }

    fn hash(bytes: &[u8]) -> Self {
        Self(FxBuildHasher.hash_one(bytes))
    }
}

/// The terms of `text`, in order.
pub fn terms(text: &str) -> Vec<Term> {
    let mut found = Vec::new();
    each_word(text, |word, _| found.extend(Term::of(word)));
    found
}

/// Calls `visit` with each word and its offset. `parseUrl` comes whole and then in its parts, and a
/// script without spaces comes in overlapping pairs of characters.
#[inline]
pub fn each_word<'a>(text: &'a str, mut visit: impl FnMut(&'a str, usize)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        let mut inner = 0;
        let first = CLASS[usize::from(bytes[at])];
        at += 1;
        if first == GAP {
            continue;
        }
        while let Some(class @ 1..) = bytes.get(at).map(|&byte| CLASS[usize::from(byte)]) {
            inner |= class;
            at += 1;
        }
        let run = &text[start..at];
        if (first | inner) & WIDE != 0 {
            each_wide_word(run, start, &mut visit);
        } else {
            visit(run, start);
            if inner & UPPER != 0 {
                each_part(run, start, &mut visit);
            }
        }
    }
}

/// Whether a word can begin after `before`.
pub fn is_word_edge(before: &str) -> bool {
    !before.ends_with(char::is_alphanumeric)
}

/// The text before and after each use of `word` that is not part of a longer one.
pub fn whole_matches<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let sides =
        text.match_indices(word).map(move |(at, _)| (&text[..at], &text[at + word.len()..]));
    sides
        .filter(|(before, after)| is_word_edge(before) && !after.starts_with(char::is_alphanumeric))
}

/// Whether `byte` is ASCII that no word holds.
pub(super) fn is_gap(byte: u8) -> bool {
    CLASS[usize::from(byte)] == GAP
}

const GAP: u8 = 0;
const PLAIN: u8 = 1;
const UPPER: u8 = 2;
const WIDE: u8 = 4;

static CLASS: [u8; 256] = {
    let mut classes = [GAP; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'0'..=b'9' => PLAIN,
            b'A'..=b'Z' => UPPER,
            0x80.. => WIDE,
            _ => GAP,
        };
        byte += 1;
    }
    classes
};

/// The parts of an ASCII name in camel case, if it has several.
fn each_part<'a>(name: &'a str, offset: usize, visit: &mut impl FnMut(&'a str, usize)) {
    let bytes = name.as_bytes();
    let mut start = 0;
    for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
        let rest = &bytes[at + 1..];
        let ends_acronym = rest.first().is_some_and(u8::is_ascii_lowercase) && rest != b"s";
        if bytes[at - 1].is_ascii_lowercase() || ends_acronym {
            visit(&name[start..at], offset + start);
            start = at;
        }
    }
    if start > 0 {
        visit(&name[start..], offset + start);
    }
}

/// Splits a run that holds more than ASCII, where a dash or an emoji may sit between two words.
fn each_wide_word<'a>(run: &'a str, offset: usize, visit: &mut impl FnMut(&'a str, usize)) {
    let in_word = |c: char| match c {
        '\u{300}'..='\u{36f}' => true,
        // Dashes, arrows, boxes and emoji are most of it, and Unicode's tables are slow to search.
        '\u{2000}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}' => false,
        _ => c.is_alphanumeric(),
    };
    let mut at = 0;
    while let Some(first) = run[at..].chars().next() {
        if !in_word(first) {
            at += first.len_utf8();
            continue;
        }
        let ends = |c: char| !in_word(c) || is_unspaced(c) != is_unspaced(first);
        let word = &run[at..run[at..].find(ends).map_or(run.len(), |length| at + length)];
        if is_unspaced(first) && word.len() > first.len_utf8() {
            for ((from, _), (last, c)) in word.char_indices().zip(word.char_indices().skip(1)) {
                visit(&word[from..last + c.len_utf8()], offset + at + from);
            }
        } else {
            visit(word, offset + at);
            if word.is_ascii() {
                each_part(word, offset + at, visit);
            }
        }
        at += word.len();
    }
}

/// Thai, Japanese and Chinese, and Korean, whose particles are written onto the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Keeps the first three letters, which the sieve relies on.
fn stem(word: &[u8]) -> &[u8] {
    let mut word = match word {
        [_, _, _, .., b'i', b'e', b's' | b'd'] => &word[..word.len() - 3],
        [_, _, .., before, b's'] if !matches!(before, b's' | b'u') => &word[..word.len() - 1],
        _ => word,
    };
    let (ending, shortest_stem) = match word {
        [.., b'i', b'n', b'g'] => (3, 3),
        [.., b'e', b'd'] => (2, 3),
        [.., b'm', b'e', b'n', b't'] => (4, 5),
        [.., b'i', b'o', b'n'] => (3, 4),
        [.., b'e', b'r'] | [.., b'l', b'y'] => (2, 4),
        _ => (0, 0),
    };
    if word.len() >= ending + shortest_stem {
        word = &word[..word.len() - ending];
    }
    if let [_, _, _, .., b'e' | b'y'] = word {
        word = &word[..word.len() - 1];
    }
    if matches!(word, [_, _, .., a, b] if a == b) {
        word = &word[..word.len() - 1];
    }
    &word[..word.len().min(STEM_LETTERS)]
}

#[rustfmt::skip]
fn is_stop_word(word: &[u8]) -> bool {
    matches!(
        word,
        b"about" | b"all" | b"also" | b"an" | b"and" | b"any" | b"are" | b"as" | b"at" | b"be"
            | b"been" | b"but" | b"by" | b"can" | b"could" | b"did" | b"do" | b"does" | b"each"
            | b"for" | b"from" | b"had" | b"has" | b"have" | b"he" | b"here" | b"how" | b"if"
            | b"in" | b"into" | b"is" | b"it" | b"its" | b"ll" | b"me" | b"my" | b"no" | b"not"
            | b"of" | b"on" | b"only" | b"or" | b"our" | b"out" | b"over" | b"per" | b"please"
            | b"she" | b"should" | b"so" | b"some" | b"than" | b"that" | b"the" | b"their"
            | b"them" | b"then" | b"there" | b"these" | b"they" | b"this" | b"those" | b"to"
            | b"too" | b"up" | b"us" | b"ve" | b"via" | b"was" | b"we" | b"were" | b"what"
            | b"when" | b"whether" | b"which" | b"while" | b"who" | b"will" | b"with" | b"would"
            | b"you" | b"your"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        let mut found = Vec::new();
        each_word(text, |word, at| {
            assert!(text[at..].starts_with(word));
            found.push(word);
        });
        found
    }

    #[test]
    fn forms_of_a_word_are_one_term() {
        for forms in [
            "test tests testing tested Tester",
            "query queries queried",
            "cache caches caching cached",
            "migrate migration migrations",
            "configure configuration",
            "plan planning",
            "API APIs",
            "café CAFE cafe\u{301}",
        ] {
            let found = terms(forms);
            assert_eq!(found, vec![found[0]; forms.split(' ').count()], "{forms}");
        }
    }

    #[test]
    fn a_word_inside_another_is_no_match() {
        assert_ne!(terms("build"), terms("ui"));
        assert_ne!(terms("capitalize"), terms("api"));
        assert_ne!(terms("AADSTS7000218"), terms("AADSTS7000219"));
    }

    #[test]
    fn names_come_whole_and_in_parts() {
        assert_eq!(words("HTTPClient max_age"), ["HTTPClient", "HTTP", "Client", "max", "age"]);
        assert_eq!(words("a—toUrl✅é"), ["a", "toUrl", "to", "Url", "é"]);
    }

    #[test]
    fn unspaced_scripts_come_in_pairs() {
        assert_eq!(words("결제를 API错误 字"), ["결제", "제를", "API", "错误", "字"]);
    }
}
