//! The `**Key:** value` lines at the top of an entry.

use super::lines::{self, Line, Shape};
use super::{Date, EntryId};

/// Fields further down than this belong to the entry's content.
const MOST_LINES: usize = 12;
const LONGEST_KEY: usize = 24;

#[derive(Debug, Default)]
pub struct Fields<'a> {
    pub date: Option<Date>,
    pub author: Option<&'a str>,
    pub pinned: Option<bool>,
    pub superseded: bool,
    pub supersedes: Vec<EntryId>,
}

impl<'a> Fields<'a> {
    /// [`Self::read`] for text that has not been scanned, and need not be past the fields.
    pub fn at_top_of(body: &'a str) -> Self {
        let end = memchr::memchr_iter(b'\n', body.as_bytes()).nth(MOST_LINES - 1);
        Self::read(lines::scan(&body[..end.unwrap_or(body.len())]).iter())
    }

    /// Reads the lines under a heading, as far as the next one.
    pub fn read(lines: impl Iterator<Item = Line<'a>>) -> Self {
        let mut fields = Self::default();
        let own =
            lines.take(MOST_LINES).take_while(|line| !matches!(line.shape, Shape::Heading(_)));
        for line in
            own.filter(|line| matches!(line.shape, Shape::Text | Shape::Bullet | Shape::Aside))
        {
            let mut rest = line.text();
            while let Some((key, value)) = split(rest) {
                // One line can hold several: `**Date:** 2026-03-04 | **By:** Otto`.
                let end = memchr::memchr(b'*', value.as_bytes()).unwrap_or(value.len());
                fields.take(key, value[..end].trim_end_matches([' ', '|', '·', ',']));
                rest = &value[end..];
            }
        }
        fields
    }

    fn take(&mut self, key: &str, value: &'a str) {
        let is = |names: &[&str]| names.iter().any(|name| key.eq_ignore_ascii_case(name));
        if is(&["date", "when", "decided", "timestamp", "decision date"]) {
            self.date = self.date.or_else(|| Date::within(value));
        } else if is(&["by", "author", "authors", "decided by", "agent", "from"]) {
            self.author = self.author.or(Some(value).filter(|name| !name.is_empty()));
        } else if is(&["pinned", "pin"]) {
            self.pinned = yes_or_no(value);
        } else if is(&["supersedes"]) {
            let words = value.split(|c: char| !c.is_ascii_alphanumeric());
            let ids = words.filter(|word| word.len() == EntryId::DIGITS);
            self.supersedes.extend(ids.filter_map(|word| word.parse::<EntryId>().ok()));
        } else if is(&["superseded by"]) {
            self.superseded |= !value.eq_ignore_ascii_case("none")
                && !value.eq_ignore_ascii_case("n/a")
                && value.contains(char::is_alphanumeric);
        } else if is(&["status"]) {
            let status = super::title::words(value).next().unwrap_or_default();
            self.superseded |= status.eq_ignore_ascii_case("superseded");
            self.pinned = self.pinned.or(status.eq_ignore_ascii_case("pinned").then_some(true));
        }
    }

    /// Whether they say who or when, as only the top of an entry does.
    pub fn are_a_byline(&self) -> bool {
        self.date.is_some() || self.author.is_some()
    }
}

/// The key and the rest of `**Key:** value`, `- **Key**: value` or `Key: value`.
pub fn split(line: &str) -> Option<(&str, &str)> {
    let decoration = |byte: &u8| matches!(byte, b'*' | b'_' | b'-' | b'>' | b' ');
    let line = &line[line.bytes().take_while(decoration).count()..];
    let colon = memchr::memchr(b':', &line.as_bytes()[..line.len().min(LONGEST_KEY)])?;
    let value = line[colon + 1..].trim_start_matches(['*', '_', ' ']);
    Some((line[..colon].trim_end_matches(['*', '_', ' ']), value))
}

pub fn yes_or_no(answer: &str) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| answer.eq_ignore_ascii_case(word));
    is(["yes", "true"]).then_some(true).or(is(["no", "false"]).then_some(false))
}
