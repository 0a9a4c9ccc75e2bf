//! Finds exact duplicates, in time that is linear however many entries share a title.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::entry::{Entry, EntryId};

/// Entries that the team has, by what they say.
pub struct Copies<'a> {
    by_text: FxHashMap<(EntryId, Option<EntryId>), Vec<Entry<'a>>>,
}

impl<'a> Copies<'a> {
    /// Keeps only those of `known` that one of `arriving` could repeat, so that few are hashed.
    pub fn among(known: impl Iterator<Item = Entry<'a>>, arriving: &[Entry<'a>]) -> Self {
        let first_lines: FxHashSet<&str> = arriving.iter().map(Entry::first_line).collect();
        let notes: FxHashSet<EntryId> =
            arriving.iter().filter(|entry| !entry.has_heading()).map(Entry::id).collect();
        let mut copies = Self { by_text: FxHashMap::default() };
        for entry in known {
            if first_lines.contains(entry.first_line()) {
                copies.add(entry);
            }
            // A note that the Scribe has given a heading still has the id of its own text.
            if let Some(id) = entry.stored_id().filter(|id| notes.contains(id)) {
                copies.by_text.entry((id, None)).or_default().push(entry);
            }
        }
        copies
    }

    pub fn add(&mut self, entry: Entry<'a>) {
        let text = EntryId::of(entry.content());
        for stored in [None].into_iter().chain(entry.stored_id().map(Some)) {
            self.by_text.entry((text, stored)).or_default().push(entry);
        }
    }

    /// Whether dropping `entry` would lose nothing: not a word, an id, a pin or a supersession.
    pub fn holds(&self, entry: &Entry<'a>) -> bool {
        let text = EntryId::of(entry.content());
        let key = (text, entry.stored_id().filter(|id| *id != text));
        self.by_text.get(&key).into_iter().flatten().any(|known| {
            known.place().shares_log_with(entry.place())
                && entry.stored_id().is_none_or(|id| known.id() == id)
                && entry.marked_pin().is_none_or(|pin| known.marked_pin() == Some(pin))
                && entry.supersedes().iter().all(|id| known.supersedes().contains(id))
                && known.says_the_same_as(entry)
        })
    }
}
