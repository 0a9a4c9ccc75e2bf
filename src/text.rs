//! Small operations on text that came from a person, an agent or a file.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, Result, ResultExt};

const MAX_YAML_BYTES: usize = 4 << 20;
const MAX_YAML_DEPTH: usize = 32;
const MAX_YAML_ALIASES: usize = 2_000;
/// These two count what an alias stands for each time that it is used.
const MAX_YAML_VALUES: usize = 100_000;
const MAX_YAML_TEXT_BYTES: usize = 2 * MAX_YAML_BYTES;

/// UTF-8, or what a byte-order mark says. The mark is dropped. LF and CRLF line ends are kept, and
/// text whose lines end in CR alone gets LF.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    without_cr_lines(encoding_rs::UTF_8.decode(bytes).0)
}

/// [`decode`], with no copy where the bytes are the text already.
pub fn decode_owned(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(plain) if !plain.starts_with('\u{feff}') => without_cr_lines(plain.into()).into_owned(),
        Ok(marked) => decode(marked.as_bytes()).into_owned(),
        Err(other) => decode(other.as_bytes()).into_owned(),
    }
}

/// `text` with LF for each CR that ends a line by itself.
///
/// Those are all before the first LF, which is there only if somebody has appended since. A single
/// CR in that stretch, like any CR after it, is a stray character in a line.
pub(crate) fn without_cr_lines(text: Cow<'_, str>) -> Cow<'_, str> {
    let (head, strays) = match text.split_once('\n') {
        Some((head, _)) => (head.trim_end_matches('\r'), 1),
        None => (&*text, 0),
    };
    match head.matches('\r').nth(strays) {
        Some(_) => (head.replace('\r', "\n") + &text[head.len()..]).into(),
        None => text,
    }
}

/// `text` with LF line ends.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// `text` without escape sequences, control characters or direction overrides, so that a terminal
/// shows it and does nothing else.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Most lines are plain ASCII, which is far quicker to check without decoding it.
    let is_plain =
        |line: &&str| line.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if !text.split('\n').filter(|line| !is_plain(line)).any(|line| line.contains(acts)) {
        return text.into();
    }
    // By line, so that a sequence which never ends cannot hide the rest of the text.
    let stripped = text.split_inclusive('\n').flat_map(anstream::adapter::strip_str);
    stripped.flat_map(str::chars).filter(|&c| !acts(c)).collect::<String>().into()
}

/// `text` with each range replaced. The ranges are in order and do not overlap.
pub fn spliced<'a>(text: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> String {
    let (mut result, mut from) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        result.extend([&text[from..range.start], replacement]);
        from = range.end;
    }
    result + &text[from..]
}

/// Puts `finds` in order, and joins each to the one before it where the two overlap.
pub(crate) fn join_overlaps<T>(finds: &mut Vec<(Range<usize>, T)>) {
    finds.sort_by_key(|(range, _)| range.start);
    finds.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}

/// Lower-case ASCII words joined by `-`, at most `max` bytes. It can be empty.
pub fn slug(text: &str, max: usize) -> String {
    let ascii = deunicode::deunicode(&clip(text, max * 8)).to_ascii_lowercase();
    let mut slug = String::new();
    for word in ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug.push_str(&word[..word.len().min(max)]);
        } else if slug.len() + 1 + word.len() <= max {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug
}

/// At most `max` characters, the last of them `…` if any were cut.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(max.saturating_sub(1));
    match (rest.next(), rest.next()) {
        (Some((cut, _)), Some(_)) => format!("{}…", text[..cut].trim_end()).into(),
        _ => text.into(),
    }
}

/// About `max` bytes from the start and the end, with a note of how much is left out between them.
pub fn abridge(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return text.into();
    }
    let head = text.floor_char_boundary(max / 3);
    let tail = text.ceil_char_boundary(text.len() - (max - head));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The first line that holds anything, printable and at most `max` characters long.
pub fn headline(text: &str, max: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    clip(&printable(line), max).replace('\t', " ")
}

/// A Markdown code block that `text` cannot close, for quoting data to a model or a reader.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// "1 step", "2 steps", "3 entries".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// The one of `known` that `typed` most likely misspells.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = clip(typed, 100).to_lowercase();
    let scored =
        known.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// The YAML between two leading `---` lines, if there is any, and the text after it.
pub fn front_matter(text: &str) -> (Option<&str>, &str) {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
        return (None, text);
    };
    let mut end = opening.len();
    for line in lines {
        if line.trim_end() == "---" {
            return (Some(&text[opening.len()..end]), &text[end + line.len()..]);
        }
        end += line.len();
    }
    (None, text)
}

/// Parses YAML within our limits. An error names `source`, the line and the column.
pub fn yaml<T: DeserializeOwned>(text: &str, source: impl AsRef<Path>) -> Result<T> {
    let source = source.as_ref().display();
    if text.len() > MAX_YAML_BYTES {
        return Err(Error::new(format!("{source} is over the limit of 4 MiB for YAML")));
    }
    let options = serde_saphyr::options! {
        strict_booleans: true,
        budget: serde_saphyr::budget! {
            max_depth: MAX_YAML_DEPTH,
            max_aliases: MAX_YAML_ALIASES,
            max_nodes: MAX_YAML_VALUES,
            max_total_scalar_bytes: MAX_YAML_TEXT_BYTES,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        if let Some(limit) = yaml_limit(&error) {
            return Error::new(format!("{source} is over the limit of {limit} for YAML"));
        }
        // The quotation of the faulty lines has a heading of its own.
        let error = error.to_string().replacen("--> <input>", &format!("--> {source}"), 1);
        Error::new(format!("{source}: {}", error.trim_start_matches("error: ")))
    })
}

/// The one of our limits that `error` is about, if any.
fn yaml_limit(error: &serde_saphyr::Error) -> Option<&'static str> {
    use serde_saphyr::budget::BudgetBreach;
    match error.without_snippet() {
        serde_saphyr::Error::AliasError { error, .. } => yaml_limit(error),
        serde_saphyr::Error::Budget { breach, .. } => match breach {
            BudgetBreach::Depth { .. } => Some("32 levels"),
            BudgetBreach::Aliases { .. } => Some("2,000 aliases"),
            BudgetBreach::Nodes { .. } => Some("100,000 values, with aliases written out,"),
            BudgetBreach::ScalarBytes { .. } => Some("8 MiB, with aliases written out,"),
            _ => None,
        },
        _ => None,
    }
}

/// Parses JSON. An error names `source`, the line and the column.
pub fn json<T: DeserializeOwned>(text: &str, source: impl AsRef<Path>) -> Result<T> {
    serde_json::from_str(text).context(source.as_ref().display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_decode_like_clean_text() {
        let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16), "café");
        assert_eq!(decode("\u{feff}café".as_bytes()), "café");
    }

    #[test]
    fn lines_that_end_in_cr_alone_are_lines_and_a_stray_cr_is_not() {
        for (saved, read) in [
            ("# A\rb", "# A\nb"),
            ("\u{feff}# A\r\rb\r", "# A\n\nb\n"),
            ("# A\r\rb\radded later\r\n", "# A\n\nb\nadded later\r\n"),
            ("# A\r\r\nb\r\n", "# A\r\r\nb\r\n"),
            ("# Use \r in it\nb\r\rc\n", "# Use \r in it\nb\r\rc\n"),
        ] {
            assert_eq!(decode(saved.as_bytes()), read);
            assert_eq!(decode_owned(saved.into()), read);
        }
    }

    #[test]
    fn printable_text_cannot_drive_a_terminal() {
        assert_eq!(printable("a\x1b[2Jb\x1b]0;title\x07c\r\n\u{202e}d\u{9b}"), "abc\nd");
        assert!(printable("\x1b]unended\nnext").ends_with("next"));
    }

    #[test]
    fn slugs_end_on_a_whole_word() {
        assert_eq!(slug("Añadir la página: de inicio", 18), "anadir-la-pagina");
        assert_eq!(slug("?!", 10), "");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("ééééé", 3), "éé…");
        assert_eq!(clip("ééé", 3), "ééé");
        assert_eq!(abridge(&"é".repeat(10), 9), "é\n[… 12 bytes left out …]\nééé");
    }

    #[test]
    fn fenced_text_cannot_close_its_fence() {
        assert_eq!(fenced("text", "a\n```\nb"), "````text\na\n```\nb\n````");
    }

    #[test]
    fn front_matter_needs_both_rules() {
        assert_eq!(front_matter("---\r\na: 1\r\n---\r\nbody"), (Some("a: 1\r\n"), "body"));
        assert_eq!(front_matter("---\na: 1\n"), (None, "---\na: 1\n"));
    }

    #[test]
    fn yaml_past_a_limit_is_refused_by_that_limit() {
        let uses = |name: &str, times| vec![format!("*{name}"); times].join(", ");
        let level = |at: usize| format!("a{}: &a{0} [{}]\n", at + 1, uses(&format!("a{at}"), 9));
        for (text, limit) in [
            (format!("{}{}", "[".repeat(100), "]".repeat(100)), "32 levels"),
            (format!("a0: &a0 x\n{}", (0..12).map(level).collect::<String>()), "100,000 values"),
            (format!("a: &a {}\nb: [{}]", "x".repeat(100_000), uses("a", 90)), "8 MiB"),
        ] {
            let error = yaml::<serde_json::Value>(&text, "a.yaml").unwrap_err().to_string();
            assert!(error.starts_with(&format!("a.yaml is over the limit of {limit}")), "{error}");
        }
    }

    #[test]
    fn a_yaml_error_names_its_file() {
        let error = yaml::<Vec<u8>>("- 1\n- x\n", "a.yaml").unwrap_err().to_string();
        assert!(error.contains("--> a.yaml:2:3"), "{error}");
    }
}
