//! Tells which block of one version of the memory is which block of another.

use crate::memory::entry::{self, Block, Document, Entry, EntryId, Kind, Piece};

/// A block as one version has it.
#[derive(Debug, Clone, Copy)]
pub struct Version<'a> {
    pub document: &'a Document,
    pub block: &'a Block,
}

impl<'a> Version<'a> {
    pub fn all(document: &'a Document) -> Vec<Self> {
        document.blocks().iter().map(|block| Self { document, block }).collect()
    }

    pub fn text(&self) -> &'a str {
        self.document.text_of(self.block)
    }

    pub fn entry(&self) -> Option<Entry<'a>> {
        self.document.entry(self.block)
    }

    pub fn piece(&self) -> Piece<'a> {
        Piece::of(self.document, self.block)
    }

    pub fn first_line(&self) -> &'a str {
        entry::content(self.text()).next().unwrap_or_default()
    }

    pub fn pin(&self) -> Option<bool> {
        self.entry()?.marked_pin()
    }

    /// The same words, whatever the markers, heading levels and line ends.
    pub fn reads_the_same_as(&self, other: &Version<'_>) -> bool {
        entry::content(self.text()).eq(entry::content(other.text()))
            && self.entry().map_or(&[][..], |entry| entry.supersedes())
                == other.entry().map_or(&[][..], |entry| entry.supersedes())
    }

    pub fn means_the_same_as(&self, other: &Version<'_>) -> bool {
        self.reads_the_same_as(other) && self.pin() == other.pin()
    }

    fn id(&self) -> EntryId {
        self.entry().map_or_else(|| EntryId::of(entry::content(self.text())), |entry| entry.id())
    }
}

/// For each of `new`, its position in `old`.
///
/// Blocks pair by id. An edit changes an id that is not stored, so those that are left pair by
/// their heading; entries do so only if `new` descends from `old`, as two may share a title.
pub fn pair<'a>(old: &[Version<'a>], new: &[Version<'a>], descends: bool) -> Vec<Option<usize>> {
    let mut origins = vec![None; new.len()];
    pair_rest(old, new, &mut origins, |version| Some(version.id()));
    pair_rest(old, new, &mut origins, |version| {
        let may_be_edited = match version.entry() {
            Some(entry) => descends && entry.has_heading() && entry.stored_id().is_none(),
            None => true,
        };
        let is_index = matches!(version.block.kind, Kind::Index);
        may_be_edited
            .then(|| (version.entry().is_some(), if is_index { "" } else { version.first_line() }))
    });
    origins
}

/// Pairs those that have no origin yet by `key`, in order where several share one.
fn pair_rest<'a, Key: Ord>(
    old: &[Version<'a>],
    new: &[Version<'a>],
    origins: &mut [Option<usize>],
    key: impl Fn(&Version<'a>) -> Option<Key>,
) {
    let mut is_taken = vec![false; old.len()];
    origins.iter().flatten().for_each(|&at| is_taken[at] = true);
    let sorted = |versions: &[Version<'a>], is_free: &dyn Fn(usize) -> bool| {
        let free = versions.iter().enumerate().filter(|(at, _)| is_free(*at));
        let mut keys: Vec<_> = free.filter_map(|(at, free)| Some((key(free)?, at))).collect();
        keys.sort_unstable();
        keys
    };
    let mut old = sorted(old, &|at| !is_taken[at]).into_iter().peekable();
    for (key, at) in sorted(new, &|at| origins[at].is_none()) {
        while old.next_if(|(other, _)| *other < key).is_some() {}
        origins[at] = old.next_if(|(other, _)| *other == key).map(|(_, origin)| origin);
    }
}
