//! The one parser of decisions, histories, archives and pending files.
//!
//! A [`Document`] is its text and a list of blocks that cover it with no gap or overlap, so writing
//! the blocks back gives the same bytes. A block is an [`Entry`], or the frame around entries:
//! titles, standing sections, a history's Core Context and nap's index.

mod block;
mod compose;
mod date;
pub(super) mod fields;
mod heading;
mod id;
pub(super) mod lines;
pub(super) mod marks;
mod split;
#[cfg(test)]
mod tests;
pub(super) mod title;

use std::ops::Range;

pub use block::{Block, Facts, Kind};
pub(crate) use compose::{Piece, compose};
pub(super) use compose::{line_end, nest};
pub use date::Date;
use fields::Fields;
pub(super) use heading::OUR_LEVEL;
pub use id::EntryId;
use lines::Shape;
use marks::Marks;
use serde::Serialize;

use super::place::{Place, Shelf};
use crate::{Error, MemberId, Result, RunId, text};

const LONGEST_TITLE: usize = 120;
/// In one file. It bounds the memory that a file of very short entries takes.
const MOST_BLOCKS: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct Document {
    place: Place,
    text: String,
    blocks: Vec<Block>,
}

impl Document {
    pub fn parse(place: Place, text: String) -> Self {
        let blocks = blocks_of(&place, &text);
        Self { place, text, blocks }
    }

    /// Fails if the parser stopped telling its entries apart, for there being too many.
    pub(super) fn check_size(&self) -> Result<()> {
        if self.blocks.len() > MOST_BLOCKS {
            let path = self.path();
            return Err(Error::new(format!("{path} is over the limit of 1,000,000 entries")).hint(
                "move some to another file; an archive can take a name that ends in a date",
            ));
        }
        Ok(())
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Relative to the team's folder.
    pub fn path(&self) -> &str {
        &self.place.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn text_of(&self, block: &Block) -> &str {
        &self.text[block.range()]
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.blocks.iter().filter_map(|block| self.entry(block))
    }

    /// The entry that one of this document's blocks is, if it is one.
    pub fn entry<'a>(&'a self, block: &'a Block) -> Option<Entry<'a>> {
        match &block.kind {
            Kind::Entry(facts) => Some(Entry { document: self, block, facts }),
            _ => None,
        }
    }

    /// A history's Core Context with its heading, and without the dated entries under it.
    pub fn core_context(&self) -> String {
        let core = self.blocks.iter().filter(|block| matches!(block.kind, Kind::Core));
        core.map(|block| self.text_of(block)).collect()
    }

    /// Marks the entries that `is_replaced` picks as superseded.
    pub(super) fn supersede(&mut self, is_replaced: impl Fn(Entry<'_>) -> bool) {
        for at in 0..self.blocks.len() {
            if self.entry(&self.blocks[at]).is_some_and(&is_replaced)
                && let Kind::Entry(facts) = &mut self.blocks[at].kind
            {
                facts.superseded = true;
            }
        }
    }

    /// Makes the blocks at these positions count as no entries.
    pub(super) fn set_aside(&mut self, copies: &[usize]) {
        copies.iter().for_each(|&at| self.blocks[at].kind = Kind::Copy);
    }

    /// With the marker that `marks_of` gives each entry, or `None` if it gives none. Every entry
    /// keeps its id, although a marker can change where the one that has it ends.
    pub(super) fn remarked(&self, marks_of: impl Fn(Entry<'_>) -> Option<Marks>) -> Option<Self> {
        self.entries().find_map(&marks_of)?;
        let piece = |block| match self.entry(block).and_then(&marks_of) {
            Some(marks) => Piece::of(self, block).marked(&marks),
            None => Piece::of(self, block),
        };
        Some(compose(&self.place, self.blocks.iter().map(piece).collect()))
    }
}

fn blocks_of(place: &Place, text: &str) -> Vec<Block> {
    let (history, pending) = (place.member.is_some(), place.shelf == Shelf::Pending);
    split::split(text, split::Dialect { history, pending })
}

/// What `text` says, line by line: all that stays the same when it moves or is saved another way.
pub(super) fn content(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| match lines::shape(line) {
        Shape::Blank | Shape::Rule | Shape::Marker(_) => None,
        Shape::Heading(_) => Some(lines::heading_words(line)),
        _ => Some(lines::without_bom(line).trim_end()),
    })
}

/// One decision or learning: a heading with all its parts, or a note such as a bullet.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    document: &'a Document,
    block: &'a Block,
    facts: &'a Facts,
}

/// An entry as reports and `--json` show it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    pub id: EntryId,
    pub title: String,
    pub path: String,
    pub line: usize,
    /// Whose learning it is. A decision has none.
    pub member: Option<MemberId>,
    pub author: Option<String>,
    pub date: Option<Date>,
    pub pinned: bool,
    pub superseded: bool,
}

impl<'a> Entry<'a> {
    /// The id that it stores, or else one made from its text, which takes a hash.
    pub fn id(&self) -> EntryId {
        self.stored_id().unwrap_or_else(|| self.block.id.get_or(|| EntryId::of(self.content())))
    }

    pub fn stored_id(&self) -> Option<EntryId> {
        self.facts.marks()?.id
    }

    /// Like comparing [`Self::id`], without hashing the text of nearly any other entry.
    pub fn has_id(&self, id: EntryId) -> bool {
        self.id_prefix() == id.prefix() && self.id() == id
    }

    /// The first digits of its id, which are cheap to find.
    pub(super) fn id_prefix(&self) -> u16 {
        self.stored_id().map_or_else(|| EntryId::prefix_of(self.first_line()), EntryId::prefix)
    }

    pub fn document(&self) -> &'a Document {
        self.document
    }

    pub fn place(&self) -> &'a Place {
        &self.document.place
    }

    pub fn path(&self) -> &'a str {
        self.document.path()
    }

    pub fn line(&self) -> usize {
        self.block.line
    }

    /// Where it is in its document's text.
    pub fn range(&self) -> Range<usize> {
        self.block.range()
    }

    /// Every byte of it, as the file has it.
    pub fn text(&self) -> &'a str {
        self.document.text_of(self.block)
    }

    /// The text after the heading and our marker. All of a note is its body.
    pub fn body(&self) -> &'a str {
        let skipped =
            usize::from(self.facts.has_heading) + usize::from(self.facts.marks().is_some());
        let head: usize = self.text().split_inclusive('\n').take(skipped).map(str::len).sum();
        &self.text()[head..]
    }

    pub fn has_heading(&self) -> bool {
        self.facts.has_heading
    }

    /// The heading's words as written, or a note's first line.
    pub fn first_line(&self) -> &'a str {
        self.content().next().unwrap_or_default()
    }

    /// The heading without its date. Where that leaves nothing, the start of the text stands in.
    pub fn title(&self) -> &'a str {
        let mut lines = self.content().map(title::bare_line);
        let title =
            lines.find(|line| line.contains(char::is_alphanumeric)).unwrap_or(self.first_line());
        &title[..title.floor_char_boundary(4 * LONGEST_TITLE)]
    }

    pub fn date(&self) -> Option<Date> {
        self.facts.date()
    }

    pub fn author(&self) -> Option<&'a str> {
        Fields::at_top_of(self.body()).author
    }

    /// The run that recorded it.
    pub fn run(&self) -> Option<RunId> {
        self.facts.marks().and_then(|marks| marks.run.clone()).or_else(|| self.place().run())
    }

    /// Pinned by a person, or a directive by its title. Being superseded ends a pin.
    pub fn is_pinned(&self) -> bool {
        self.facts.pinned && !self.facts.superseded
    }

    /// Whether it says so itself or, within a [`super::Memory`], another entry says so.
    pub fn is_superseded(&self) -> bool {
        self.facts.superseded
    }

    pub fn supersedes(&self) -> &'a [EntryId] {
        self.facts.supersedes()
    }

    pub fn is_decision(&self) -> bool {
        self.place().member.is_none()
    }

    pub fn summary(&self) -> Summary {
        Summary {
            id: self.id(),
            title: text::headline(self.title(), LONGEST_TITLE),
            path: self.path().to_owned(),
            line: self.line(),
            member: self.place().member.clone(),
            author: self.author().map(|author| text::headline(author, 60)),
            date: self.date(),
            pinned: self.is_pinned(),
            superseded: self.is_superseded(),
        }
    }

    pub(super) fn content(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        content(self.text())
    }

    /// Whether its words are those of `earlier`, apart from a heading that the Scribe gave it.
    pub(super) fn says_the_same_as(&self, earlier: &Entry<'_>) -> bool {
        let added_heading = usize::from(self.has_heading() && !earlier.has_heading());
        self.content().skip(added_heading).eq(earlier.content())
    }

    /// Whether it would be pinned if nothing superseded it.
    pub(super) fn asks_to_be_pinned(&self) -> bool {
        self.facts.pinned
    }

    /// What its marker says about pinning, if anything.
    pub(super) fn marked_pin(&self) -> Option<bool> {
        self.facts.marks()?.pin
    }

    /// The level of its heading.
    pub(super) fn level(&self) -> Option<u8> {
        match lines::shape(self.text().lines().next()?) {
            Shape::Heading(level) => Some(level),
            _ => None,
        }
    }

    /// Its marker, or the one that would keep its id from now on.
    pub(super) fn marks(&self) -> Marks {
        Marks {
            id: Some(self.id()),
            run: self.run(),
            ..self.facts.marks().cloned().unwrap_or_default()
        }
    }

    /// Its text with `marks` as its marker. No other line changes.
    pub(super) fn with_marks(&self, marks: &Marks) -> String {
        let end = line_end(self.text());
        let marker = marks.line(self.has_heading());
        match self.text().lines().next().filter(|_| self.has_heading()) {
            Some(heading) => format!("{heading}{end}{marker}{end}{}", self.body()),
            None => format!("{marker}{end}{}", self.body()),
        }
    }
}
