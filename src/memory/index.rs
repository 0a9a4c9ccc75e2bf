//! The few lines that nap leaves behind to say where the rest went.

use std::cmp::Reverse;

use super::entry::marks::{INDEX_END, INDEX_OPENING, INDEX_START};
use super::entry::{Entry, lines, title};

/// No index is longer, so nap can set this much aside before it knows what leaves.
pub const LONGEST: usize = 768;
/// Enough for the line that names the archive.
pub const SHORTEST: usize = 176;
const MOST_HEADINGS: usize = 8;
/// Indented headings are a code block: Markdown in them stays inert, and so does Squad's parser.
const INDENT: &str = "    ";

/// An index of `moved`, newest first, and then of what `previous` listed, in at most `room` bytes.
/// The line that names the archive is there however little room there is.
pub fn render<'a>(
    archive: &str,
    moved: impl Iterator<Item = Entry<'a>>,
    previous: &str,
    room: usize,
    end: &str,
) -> String {
    let mut text = format!(
        "{INDEX_START}{end}{INDEX_OPENING}[{archive}]({archive}), where `squad search` finds them.{end}"
    );
    let closing = format!("{INDEX_END}{end}{end}");
    let listed = previous.lines().filter_map(|line| line.strip_prefix(INDENT));
    let mut list = end.to_owned();
    for heading in newest_headings(moved).into_iter().chain(listed).take(MOST_HEADINGS) {
        let line = format!("{INDENT}{heading}{end}");
        if text.len() + list.len() + line.len() + end.len() + closing.len() <= room {
            list.push_str(&line);
        }
    }
    if list != end {
        text.extend([&list, end]);
    }
    text + &closing
}

/// Of two entries with one date, the later in the file is the newer.
fn newest_headings<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<&'a str> {
    let mut titled: Vec<Entry<'a>> = entries.filter(Entry::has_heading).collect();
    titled.sort_unstable_by_key(|entry| Reverse((entry.date(), entry.line())));
    let says_something =
        |heading: &&str| !title::bare(heading).is_empty() && lines::fence(heading).is_none();
    titled.iter().map(Entry::first_line).filter(says_something).take(MOST_HEADINGS).collect()
}
