//! What the parser keeps for each stretch of a file. A file can have a million, so they are small.

use std::ops::Range;

use super::date::PackedDate;
use super::fields::Fields;
use super::id::LazyId;
use super::marks::Marks;
use super::{Date, EntryId, title};

#[derive(Debug, Clone)]
pub struct Block {
    start: u32,
    end: u32,
    /// Counted from 1.
    pub line: usize,
    pub kind: Kind,
    /// Few ids are ever asked for, but those several times.
    pub(super) id: LazyId,
}

impl Block {
    pub(super) fn new(range: Range<usize>, line: usize, kind: Kind) -> Self {
        Self { start: range.start as u32, end: range.end as u32, line, kind, id: LazyId::default() }
    }

    /// Where it is in its document's text.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(super) fn end_at(&mut self, end: usize) {
        self.end = end as u32;
    }
}

#[derive(Debug, Clone)]
pub enum Kind {
    Entry(Facts),
    /// A title or a standing section, with its own text.
    Frame,
    /// The undated text of a history's Core Context.
    Core,
    /// A heading of this level with nothing under it but entries.
    Group(u8),
    /// Nap's list of what it archived.
    Index,
    /// An archived entry that its log has too. Only [`crate::memory::Memory::load`] tells these.
    Copy,
}

/// What the parser learned about an entry. Read it through [`super::Entry`].
#[derive(Debug, Clone)]
pub struct Facts {
    pub(super) has_heading: bool,
    pub(super) pinned: bool,
    pub(super) superseded: bool,
    date: Option<PackedDate>,
    rare: Option<Box<Rare>>,
}

/// What the shortest entries, which can be the most numerous, do not have.
#[derive(Debug, Clone)]
struct Rare {
    marks: Option<Marks>,
    supersedes: Vec<EntryId>,
}

impl Facts {
    pub(super) fn new(
        first_line: &str,
        has_heading: bool,
        date: Option<Date>,
        fields: Fields<'_>,
        marks: Option<Marks>,
    ) -> Self {
        // A note has no title, so only its opening words can speak for it.
        let is_directive = || match has_heading {
            true => title::is_directive(first_line),
            false => title::after(title::undecorated(title::bare(first_line)), "user directive")
                .is_some(),
        };
        let marked_pin = marks.as_ref().and_then(|marks| marks.pin);
        let mut supersedes = fields.supersedes;
        supersedes.extend(marks.iter().flat_map(|marks| &marks.supersedes));
        Self {
            has_heading,
            pinned: marked_pin.or(fields.pinned).unwrap_or_else(is_directive),
            superseded: fields.superseded || (has_heading && title::is_superseded(first_line)),
            date: date.map(PackedDate::from),
            rare: (marks.is_some() || !supersedes.is_empty())
                .then(|| Box::new(Rare { marks, supersedes })),
        }
    }

    pub(super) fn date(&self) -> Option<Date> {
        self.date.map(Date::from)
    }

    pub(super) fn marks(&self) -> Option<&Marks> {
        self.rare.as_ref()?.marks.as_ref()
    }

    pub(super) fn supersedes(&self) -> &[EntryId] {
        self.rare.as_ref().map_or(&[], |rare| &rare.supersedes)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_million_blocks_fit_in_48_mib() {
        assert!(size_of::<super::Block>() <= 48);
    }
}
