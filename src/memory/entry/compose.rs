//! Puts blocks together into a file in which every entry still reads as itself.
//!
//! A new neighbour can blur an entry's edges: a bullet that lands after a heading becomes a part of
//! it. So the result is parsed again, and an entry that did not come out whole gets a marker.

use super::heading::OUR_LEVEL;
use super::lines::{self, Shape};
use super::marks::Marks;
use super::{Block, Document, Entry, Kind, blocks_of};
use crate::memory::place::Place;

/// Rounds that mark only the first of several blurred entries, since the rest often follow.
const SPARING_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 8;

/// A block on its way into a file, or new text.
#[derive(Debug, Clone)]
pub struct Piece<'a> {
    source: Option<(&'a Document, &'a Block)>,
    /// What stands in place of the source's text.
    rewritten: Option<Box<str>>,
}

impl<'a> Piece<'a> {
    pub fn of(document: &'a Document, block: &'a Block) -> Self {
        Self { source: Some((document, block)), rewritten: None }
    }

    pub fn all(document: &'a Document) -> impl Iterator<Item = Self> {
        document.blocks().iter().map(|block| Self::of(document, block))
    }

    /// Text that needs no marker, or has one.
    pub fn plain(text: impl Into<Box<str>>) -> Self {
        Self { source: None, rewritten: Some(text.into()) }
    }

    /// With `marks` as its marker, if it is an entry.
    pub(in crate::memory) fn marked(&self, marks: &Marks) -> Self {
        let marked = self.entry().map(|entry| entry.with_marks(marks).into());
        Self { source: self.source, rewritten: marked.or_else(|| self.rewritten.clone()) }
    }

    fn text(&self) -> &str {
        let original = || self.source.map(|(document, block)| document.text_of(block));
        self.rewritten.as_deref().or_else(original).unwrap_or_default()
    }

    fn entry(&self) -> Option<Entry<'a>> {
        self.source.and_then(|(document, block)| document.entry(block))
    }

    /// The entry that it is, until it has a marker.
    fn unmarked(&self) -> Option<Entry<'a>> {
        self.entry().filter(|entry| self.rewritten.is_none() && entry.facts.marks().is_none())
    }

    /// Whether it came right after `previous` in one file, and so needs no blank line before it.
    fn follows(&self, previous: &Self) -> bool {
        self.source.zip(previous.source).is_some_and(|((file, block), (other, above))| {
            std::ptr::eq(file, other) && above.range().end == block.range().start
        })
    }
}

impl<'a> From<Entry<'a>> for Piece<'a> {
    fn from(entry: Entry<'a>) -> Self {
        Self::of(entry.document, entry.block)
    }
}

/// The line end that `text` begins with.
pub fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

pub fn compose(place: &Place, mut pieces: Vec<Piece<'_>>) -> Document {
    pieces.retain(|piece| !piece.text().is_empty());
    let gaps: Vec<bool> = (0..pieces.len())
        .map(|at| at > 0 && !pieces[at].follows(&pieces[at - 1]) && !is_bullet(pieces[at].text()))
        .collect();
    for round in 0..MOST_ROUNDS {
        let (text, starts) = join(&pieces, &gaps);
        let blocks = blocks_of(place, &text);
        let (mut marked_any, mut after_blurred) = (false, false);
        for (at, &start) in starts.iter().enumerate() {
            // An entry that takes in the next one is mended by that one's marker. One that takes in
            // a bare heading can only have its id kept.
            let next = starts.get(at + 1).filter(|_| pieces[at + 1].unmarked().is_none());
            let ends = start + pieces[at].text().len()..=next.copied().unwrap_or(text.len());
            let found = blocks.binary_search_by_key(&start, |block| block.range().start);
            let is_whole = found.map(|found| &blocks[found]).is_ok_and(|block| {
                matches!(block.kind, Kind::Entry(_)) && ends.contains(&block.range().end)
            });
            let blurred = pieces[at].unmarked().filter(|_| !is_whole);
            if let Some(entry) = blurred.filter(|_| !after_blurred || round >= SPARING_ROUNDS) {
                pieces[at] = pieces[at].marked(&entry.marks());
                marked_any = true;
            }
            after_blurred = blurred.is_some();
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

/// The joined text, and where each piece begins in it.
fn join(pieces: &[Piece<'_>], gaps: &[bool]) -> (String, Vec<usize>) {
    let end = pieces.first().map_or("\n", |first| line_end(first.text()));
    let mut text = String::with_capacity(pieces.iter().map(|piece| piece.text().len() + 2).sum());
    let mut starts = Vec::with_capacity(pieces.len());
    for (piece, &wants_gap) in pieces.iter().zip(gaps) {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(end);
        }
        if wants_gap && text.lines().next_back().is_some_and(|line| !line.trim().is_empty()) {
            text.push_str(end);
        }
        starts.push(text.len());
        text.push_str(piece.text());
    }
    (text, starts)
}

/// `body` with its headings moved below the level of an entry's, in the same order of depth.
pub fn nest(body: &str) -> String {
    let lines = lines::scan(body);
    let level_of = |shape| if let Shape::Heading(level) = shape { Some(level) } else { None };
    let top = lines.iter().filter_map(|line| level_of(line.shape)).min().unwrap_or(u8::MAX);
    let shift = (OUR_LEVEL + 1).saturating_sub(top);
    let mut nested = String::with_capacity(body.len());
    for line in lines.iter() {
        if let Some(level) = level_of(line.shape).filter(|_| shift > 0) {
            nested.extend(std::iter::repeat_n('#', usize::from(shift.min(6 - level))));
            nested.push_str(lines::without_bom(line.raw).trim_ascii_start());
        } else {
            nested.push_str(line.raw);
        }
    }
    nested
}
