//! Puts blocks together into a file in which every entry still reads as itself.
//!
//! A new neighbour can blur an entry's edges: a bullet that lands after a heading becomes a part of
//! it. So the result is parsed again, and an entry that did not come out whole gets a marker.

use std::borrow::Cow;

use super::heading::OUR_LEVEL;
use super::lines::{self, Shape};
use super::{Block, Document, Entry, Kind, blocks_of};
use crate::memory::place::Place;

/// Rounds that mark only the first of several blurred entries, since the rest often follow.
const SPARING_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 8;

#[derive(Debug, Clone)]
pub struct Piece<'a> {
    pub text: Cow<'a, str>,
    /// The entry that it is, until it has a marker.
    unmarked: Option<Entry<'a>>,
}

impl<'a> Piece<'a> {
    pub fn of(document: &'a Document, block: &'a Block) -> Self {
        document.entry(block).map_or_else(|| Self::plain(document.text_of(block)), Self::from)
    }

    pub fn all(document: &'a Document) -> impl Iterator<Item = Self> {
        document.blocks().iter().map(|block| Self::of(document, block))
    }

    /// Text that needs no marker, or has one.
    pub fn plain(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), unmarked: None }
    }

    /// Whether it came right after `previous` in one file, and so needs no blank line before it.
    fn follows(&self, previous: &Self) -> bool {
        previous.text.as_bytes().as_ptr_range().end == self.text.as_ptr()
    }
}

impl<'a> From<Entry<'a>> for Piece<'a> {
    fn from(entry: Entry<'a>) -> Self {
        Self { text: entry.text().into(), unmarked: entry.facts.marks.is_none().then_some(entry) }
    }
}

/// The line end that `text` begins with.
pub fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

pub fn compose(place: &Place, mut pieces: Vec<Piece<'_>>) -> Document {
    pieces.retain(|piece| !piece.text.is_empty());
    let gaps: Vec<bool> = (0..pieces.len())
        .map(|at| at > 0 && !pieces[at].follows(&pieces[at - 1]) && !is_bullet(&pieces[at].text))
        .collect();
    for round in 0..MOST_ROUNDS {
        let (text, spans) = join(&pieces, &gaps);
        let blocks = blocks_of(place, &text);
        let (mut marked_any, mut after_blurred) = (false, false);
        for (at, &(start, end)) in spans.iter().enumerate() {
            // An entry that takes in the next one is mended by that one's marker. One that takes in
            // a bare heading can only have its id kept.
            let next = spans.get(at + 1).filter(|_| pieces[at + 1].unmarked.is_none());
            let extent = end..=next.map_or(text.len(), |(next_start, _)| *next_start);
            let found = blocks
                .binary_search_by_key(&start, |block| block.range.start)
                .map(|found| &blocks[found]);
            let is_whole = found.is_ok_and(|block| {
                matches!(block.kind, Kind::Entry(_)) && extent.contains(&block.range.end)
            });
            let piece = &mut pieces[at];
            let waits = after_blurred && round < SPARING_ROUNDS;
            after_blurred = piece.unmarked.is_some() && !is_whole;
            if let Some(entry) = piece.unmarked.take_if(|_| !is_whole && !waits) {
                piece.text = entry.with_marks(&entry.marks()).into();
                marked_any = true;
            }
        }
        if !marked_any {
            return Document { place: place.clone(), text, blocks };
        }
    }
    Document::parse(place.clone(), join(&pieces, &gaps).0)
}

fn is_bullet(text: &str) -> bool {
    text.lines().next().is_some_and(|line| lines::shape(line) == Shape::Bullet)
}

/// The joined text, and where each piece begins and ends in it.
fn join(pieces: &[Piece<'_>], gaps: &[bool]) -> (String, Vec<(usize, usize)>) {
    let end = pieces.first().map_or("\n", |first| line_end(&first.text));
    let mut text = String::with_capacity(pieces.iter().map(|piece| piece.text.len() + 2).sum());
    let mut spans = Vec::with_capacity(pieces.len());
    for (piece, &wants_gap) in pieces.iter().zip(gaps) {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(end);
        }
        if wants_gap && text.lines().next_back().is_some_and(|line| !line.trim().is_empty()) {
            text.push_str(end);
        }
        spans.push((text.len(), text.len() + piece.text.len()));
        text.push_str(&piece.text);
    }
    (text, spans)
}

/// `body` with its headings moved below the level of an entry's, in the same order of depth.
pub fn nest(body: &str) -> String {
    let lines = lines::scan(body);
    let level_of = |shape| if let Shape::Heading(level) = shape { Some(level) } else { None };
    let top = lines.iter().filter_map(|line| level_of(line.shape)).min().unwrap_or(u8::MAX);
    let shift = (OUR_LEVEL + 1).saturating_sub(top);
    let mut nested = String::with_capacity(body.len());
    for line in &lines {
        if let Some(level) = level_of(line.shape).filter(|_| shift > 0) {
            nested.extend(std::iter::repeat_n('#', usize::from(shift.min(6 - level))));
            nested.push_str(lines::without_bom(line.raw).trim_ascii_start());
        } else {
            nested.push_str(line.raw);
        }
    }
    nested
}
