//! Every entry that a team has, with what entries say about each other worked out.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::Copies;
use super::entry::{Document, Entry, EntryId};
use super::place::{Place, Scope, Shelf};
use crate::store::Store;
use crate::{Error, MemberId, Result, text};

/// The fewest digits that can stand for an id.
const SHORTEST_ID: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Memory {
    /// By shelf, then by path.
    documents: Vec<Document>,
    superseded: Superseded,
}

/// The ids that entries say they replace.
#[derive(Debug, Clone, Default)]
struct Superseded {
    ids: FxHashSet<EntryId>,
    prefixes: FxHashSet<u16>,
}

impl Superseded {
    fn mark(&self, document: &mut Document) {
        if !self.ids.is_empty() {
            document.supersede(|entry| {
                self.prefixes.contains(&entry.id_prefix()) && self.ids.contains(&entry.id())
            });
        }
    }
}

impl Memory {
    pub fn load(store: &Store) -> Result<Self> {
        Self::load_in(store, Scope::All)
    }

    /// For reading: an entry that a merge has left in both a log and its archive is there once.
    pub fn load_in(store: &Store, scope: Scope<'_>) -> Result<Self> {
        let mut memory = Self::read(scope.places(store)?, |path| store.read(path))?;
        let copies: Vec<_> =
            memory.documents.par_iter().map(|file| memory.copies_in(file)).collect();
        memory.documents.iter_mut().zip(copies).for_each(|(file, copies)| file.set_aside(&copies));
        Ok(memory)
    }

    /// If `file` is nap's archive of a log, the positions of its blocks that the log has too.
    fn copies_in(&self, file: &Document) -> Vec<usize> {
        let place = file.place();
        let is_naps = place.shelf == Shelf::Archive && place.path == place.archive().path;
        let Some(log) = is_naps.then(|| self.document(&place.main())).flatten() else {
            return Vec::new();
        };
        let copies = Copies::among(log.entries(), file.entries());
        if copies.is_empty() {
            return Vec::new();
        }
        let is_copy =
            |at: &usize| file.entry(&file.blocks()[*at]).is_some_and(|e| copies.holds(&e));
        (0..file.blocks().len()).filter(is_copy).collect()
    }

    /// Reads one shelf after another, in the direction that entries move. A Scribe that works
    /// meanwhile can then show an entry twice, but cannot hide one.
    pub(super) fn read(
        mut places: Vec<Place>,
        read: impl Fn(&str) -> Result<Option<String>> + Sync,
    ) -> Result<Self> {
        // A log or an archive may be created after the listing.
        let mut listed: FxHashSet<String> =
            places.iter().map(|place| place.path.to_lowercase()).collect();
        let sources = places.iter().filter(|place| place.shelf <= Shelf::Main);
        let onward = sources.flat_map(|place| [place.main(), place.archive()]);
        let onward: Vec<Place> =
            onward.filter(|place| listed.insert(place.path.to_lowercase())).collect();
        places.extend(onward);
        places.sort_by_key(|place| place.shelf);

        let mut files = Vec::with_capacity(places.len());
        for shelf in places.chunk_by(|one, other| one.shelf == other.shelf) {
            let texts = shelf.par_iter().map(|place| read(&place.path));
            let texts = texts.collect::<Result<Vec<_>>>()?.into_iter().zip(shelf);
            files.extend(texts.filter_map(|(text, place)| Some((place.clone(), text?))));
        }
        Self::parse(files)
    }

    /// Takes each file's place and text.
    pub(super) fn parse(mut files: Vec<(Place, String)>) -> Result<Self> {
        // One archive can be half of the whole, so it must not be the last to start.
        files.sort_by_key(|(_, text)| Reverse(text.len()));
        let parse = |(place, text)| Document::parse(place, text);
        let mut documents: Vec<Document> = files.into_iter().par_bridge().map(parse).collect();
        documents.sort_by(|one, other| one.place().cmp(other.place()));
        documents.iter().try_for_each(Document::check_size)?;
        let mut memory = Self { documents, superseded: Superseded::default() };
        let ids: FxHashSet<EntryId> = memory.successors().into_keys().collect();
        memory.superseded =
            Superseded { prefixes: ids.iter().map(|id| id.prefix()).collect(), ids };
        memory.documents.par_iter_mut().for_each(|document| memory.superseded.mark(document));
        Ok(memory)
    }

    /// For each id that some other entry supersedes, that entry.
    pub fn successors(&self) -> FxHashMap<EntryId, Entry<'_>> {
        let claims =
            self.entries().flat_map(|entry| entry.supersedes().iter().map(move |id| (*id, entry)));
        claims.filter(|(id, entry)| entry.stored_id() != Some(*id)).collect()
    }

    /// Pending files first, then the logs, then the archives.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.documents.iter().flat_map(Document::entries)
    }

    pub fn decisions(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries().filter(Entry::is_decision)
    }

    /// A working member's entries, pending and archived ones included.
    pub fn learnings<'a>(&'a self, member: &'a MemberId) -> impl Iterator<Item = Entry<'a>> {
        self.of_member(member).flat_map(Document::entries)
    }

    /// A working member's `history.md`.
    pub fn history<'a>(&'a self, member: &'a MemberId) -> Option<&'a Document> {
        self.of_member(member).find(|document| document.place().shelf == Shelf::Main)
    }

    fn of_member<'a>(&'a self, member: &'a MemberId) -> impl Iterator<Item = &'a Document> {
        let is_theirs =
            move |place: &Place| place.member.as_ref() == Some(member) && !place.retired;
        self.documents.iter().filter(move |document| is_theirs(document.place()))
    }

    /// The file at `place`, however its name is capitalised.
    pub(super) fn document(&self, place: &Place) -> Option<&Document> {
        self.documents.iter().find(|document| document.path().eq_ignore_ascii_case(&place.path))
    }

    /// Puts `document` in place of the one at its path, and returns that one.
    pub(super) fn replace(&mut self, mut document: Document) -> Option<Document> {
        self.superseded.mark(&mut document);
        match self.documents.iter_mut().find(|old| old.path() == document.path()) {
            Some(old) => Some(std::mem::replace(old, document)),
            None => {
                let at = self
                    .documents
                    .partition_point(|other| other.place().shelf <= document.place().shelf);
                self.documents.insert(at, document);
                None
            }
        }
    }

    /// Takes out the documents that `unwanted` picks.
    pub(super) fn remove(&mut self, unwanted: impl Fn(&Document) -> bool) -> Vec<Document> {
        self.documents.extract_if(.., |document| unwanted(document)).collect()
    }

    /// The entry with this id, or whose id alone begins with these digits.
    pub fn find(&self, typed: &str) -> Result<Entry<'_>> {
        self.lookup(typed)?.ok_or_else(|| {
            Error::new(format!("no entry has the id `{}`", text::headline(typed, 40)))
                .hint("`squad search TEXT` shows ids")
        })
    }

    pub(super) fn lookup(&self, typed: &str) -> Result<Option<Entry<'_>>> {
        let digits = typed.trim().trim_matches(['[', ']', '`']).to_lowercase();
        let Some(prefix) =
            digits.get(..SHORTEST_ID).and_then(|head| u16::from_str_radix(head, 16).ok())
        else {
            return Ok(None);
        };
        let near = self.entries().filter(|entry| entry.id_prefix() == prefix);
        let mut found = near.filter(|entry| entry.id().to_string().starts_with(&digits));
        let Some(first) = found.next() else { return Ok(None) };
        match found.find(|other| other.id() != first.id()) {
            None => Ok(Some(first)),
            Some(other) => {
                Err(Error::new(format!("`{digits}` could be {} or {}", first.id(), other.id()))
                    .hint("give more digits"))
            }
        }
    }
}

/// How many files wait for the Scribe.
pub fn pending(store: &Store) -> Result<usize> {
    Ok(Scope::All.places(store)?.iter().filter(|place| place.shelf == Shelf::Pending).count())
}
