//! Finds exact duplicates, in time that is linear however many entries share a title.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::entry::{Entry, EntryId};
use super::place::Shelf;

/// Entries that the team has, by what they say.
#[derive(Default)]
pub struct Copies<'a> {
    /// A hash of each one's first line, which rules out most entries before their bodies are read.
    openings: FxHashSet<u64>,
    /// Each is here under a hash of its lines, once alone and once with the id that it stores.
    by_text: FxHashMap<(u64, Option<EntryId>), Vec<Entry<'a>>>,
}

impl<'a> Copies<'a> {
    /// Keeps only those of `known` that one of `arriving` could repeat.
    pub fn among(
        known: impl Iterator<Item = Entry<'a>>,
        arriving: impl Iterator<Item = Entry<'a>>,
    ) -> Self {
        let (mut openings, mut notes) = (FxHashSet::default(), FxHashSet::default());
        for entry in arriving {
            openings.insert(opening(entry.first_line()));
            if entry.place().shelf == Shelf::Pending && !entry.has_heading() {
                notes.insert(entry.id());
            }
        }
        let mut copies = Self::default();
        for entry in known {
            if openings.contains(&opening(entry.first_line())) {
                copies.add(entry);
            }
            // A note that the Scribe has given a heading still has the id of its own text.
            if entry.stored_id().is_some_and(|id| notes.contains(&id)) {
                copies.add_as(entry, entry.content().skip(1));
            }
        }
        copies
    }

    pub fn add(&mut self, entry: Entry<'a>) {
        self.add_as(entry, entry.content());
    }

    fn add_as(&mut self, entry: Entry<'a>, lines: impl Iterator<Item = &'a str>) {
        let mut lines = lines.peekable();
        self.openings.insert(opening(lines.peek().copied().unwrap_or_default()));
        let text = hash(lines);
        for stored in [None].into_iter().chain(entry.stored_id().map(Some)) {
            self.by_text.entry((text, stored)).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_text.is_empty()
    }

    /// Whether dropping `entry` would lose nothing: not a word, an id, a pin or a supersession.
    pub fn holds(&self, entry: &Entry<'a>) -> bool {
        if !self.openings.contains(&opening(entry.first_line())) {
            return false;
        }
        // A copy with no marker has the id that its text gives it.
        let stored = entry.stored_id().filter(|id| *id != EntryId::of(entry.content()));
        self.by_text.get(&(hash(entry.content()), stored)).into_iter().flatten().any(|known| {
            known.place().shares_log_with(entry.place())
                && entry.stored_id().is_none_or(|id| known.id() == id)
                && entry.marked_pin().is_none_or(|pin| known.marked_pin() == Some(pin))
                && entry.supersedes().iter().all(|id| known.supersedes().contains(id))
                && known.says_the_same_as(entry)
        })
    }
}

fn opening(first_line: &str) -> u64 {
    FxBuildHasher.hash_one(first_line)
}

fn hash<'a>(lines: impl Iterator<Item = &'a str>) -> u64 {
    let mut hasher = FxHasher::default();
    lines.for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}
