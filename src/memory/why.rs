//! Where an entry came from: the commit, author and run behind it.
//!
//! `git blame` names whichever nap last moved the lines. This follows the entry itself back through
//! the commits, whatever file held it, to the first that has it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::entry::{Document, Entry, EntryId, Summary};
use super::git_setup;
use super::load::Memory;
use super::past::Past;
use super::place::{Place, Shelf};
use crate::git::history::{CommitInfo, ObjectId};
use crate::rank::terms::{self, Term};
use crate::{Error, Result, RunId, Workspace, text};

#[derive(Debug, Clone, Serialize)]
pub struct Provenance {
    #[serde(flatten)]
    pub entry: Summary,
    pub text: String,
    /// The commit that first had it. `None` until it is committed.
    pub commit: Option<CommitInfo>,
    pub run: Option<RunId>,
    pub supersedes: Vec<EntryId>,
    pub superseded_by: Option<Summary>,
    /// Oldest first. Outside a Git repository there are none.
    pub events: Vec<Event>,
    /// Whether the trail ends only because the clone is shallow.
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Event {
    /// `recorded`, or some of `folded`, `archived`, `moved`, `edited`, `pinned` and `unpinned`.
    pub what: Vec<&'static str>,
    pub path: String,
    /// `None` for a change in the working tree.
    pub commit: Option<CommitInfo>,
}

/// Traces the entry that `typed` names by its id or by its words.
pub fn why(workspace: &Workspace, typed: &str) -> Result<Provenance> {
    let memory = Memory::load(&workspace.store)?;
    let entry = match memory.lookup(typed)? {
        Some(entry) => entry,
        None => by_words(&memory, typed)?,
    };
    let (events, is_cut_short) = match git_setup::repo_of(workspace)? {
        Some(repo) => {
            let (by_blob, by_tree) = Default::default();
            Tracer { past: Past::new(repo, workspace)?, entry, by_blob, by_tree }.trace(&memory)?
        }
        None => (Vec::new(), false),
    };
    let commit = events.first().and_then(|event| event.commit.clone());
    let from_commit = || commit.as_ref()?.trailer("Squad-Run")?.parse().ok();
    Ok(Provenance {
        entry: entry.summary(),
        text: text::unix_lines(entry.body()).trim().to_owned(),
        run: entry.run().or_else(from_commit),
        commit,
        supersedes: entry.supersedes().to_vec(),
        superseded_by: memory.successors().get(&entry.id()).map(Entry::summary),
        events,
        is_cut_short,
    })
}

/// The entry that has `typed` in its title, or else in its text, or else has all its words.
fn by_words<'a>(memory: &'a Memory, typed: &str) -> Result<Entry<'a>> {
    let (phrase, words) = (typed.trim().to_lowercase(), terms::terms(typed));
    let has_words = |text: &str| {
        let found: FxHashSet<Term> = terms::terms(text).into_iter().collect();
        !words.is_empty() && words.iter().all(|word| found.contains(word))
    };
    let tests: [&dyn Fn(&Entry<'a>) -> bool; 4] = [
        &|entry| entry.title().to_lowercase().contains(&phrase),
        &|entry| entry.text().to_lowercase().contains(&phrase),
        &|entry| has_words(entry.title()),
        &|entry| has_words(entry.text()),
    ];
    // Of several, the one that is most about these words and least about anything else.
    let closeness =
        |entry: &Entry<'_>| (!entry.is_decision(), entry.title().len(), entry.is_superseded());
    tests.iter().find_map(|test| memory.entries().filter(test).min_by_key(closeness)).ok_or_else(
        || {
            Error::new(format!("no entry has the id or the words `{}`", text::headline(typed, 60)))
                .hint("`squad search TEXT` finds entries that are close, and shows their ids")
        },
    )
}

/// The entry, or one that might be an earlier wording of it, in one version of one file.
#[derive(Debug, Clone, PartialEq)]
struct Sighting {
    place: Rc<Place>,
    id: EntryId,
    wording: EntryId,
    has_heading: bool,
    is_pinned: bool,
    /// With no stored id, an edit gives it a new one, and only its heading tells that it is the same.
    shares_heading: bool,
}

impl Sighting {
    fn changes_since(&self, was: &Self) -> Vec<&'static str> {
        let moved = match (was.place.shelf, self.place.shelf) {
            _ if was.place.path == self.place.path => None,
            (Shelf::Pending, Shelf::Main) => Some("folded"),
            (_, Shelf::Archive) => Some("archived"),
            _ => Some("moved"),
        };
        // The Scribe gives a heading to a file that has none.
        let edited = (was.wording != self.wording && was.has_heading == self.has_heading)
            .then_some("edited");
        let pinned = (was.is_pinned != self.is_pinned).then_some(if self.is_pinned {
            "pinned"
        } else {
            "unpinned"
        });
        [moved, edited, pinned].into_iter().flatten().collect()
    }

    /// This entry among those of an earlier commit. `beside` are those of its own.
    fn among<'a>(&self, earlier: &'a [Self], beside: &[Self]) -> Option<&'a Self> {
        let reworded = || {
            let ids: FxHashSet<EntryId> = beside.iter().map(|other| other.id).collect();
            earlier.iter().find(|old| old.shares_heading && !ids.contains(&old.id))
        };
        (earlier.iter().find(|old| *old == self))
            .or_else(|| earlier.iter().find(|old| old.id == self.id))
            .or_else(reworded)
    }
}

struct Tracer<'a> {
    past: Past,
    entry: Entry<'a>,
    by_blob: FxHashMap<(String, ObjectId), Vec<Sighting>>,
    by_tree: FxHashMap<ObjectId, Rc<[Sighting]>>,
}

impl Tracer<'_> {
    /// The events, oldest first, and whether missing commits ended the trail.
    fn trace(&mut self, memory: &Memory) -> Result<(Vec<Event>, bool)> {
        let theirs = memory
            .documents()
            .iter()
            .filter(|document| document.place().member == self.entry.place().member);
        let mut beside: Rc<[Sighting]> =
            theirs.flat_map(|document| self.sightings_in(document)).collect();
        let mut now = self.sighting(&self.entry, Rc::new(self.entry.place().clone()));
        let (mut commit, mut parents) = (None, Vec::from_iter(self.past.repo.find("HEAD")?));
        let mut events = Vec::new();
        loop {
            let (mut holders, mut is_cut_short) = (Vec::new(), false);
            for parent in &parents {
                let Some(parent) = self.past.commit(parent)? else {
                    is_cut_short = true;
                    continue;
                };
                let sightings = self.sightings_at(&parent)?;
                holders.extend(
                    now.among(&sightings, &beside).cloned().map(|was| (parent, was, sightings)),
                );
            }
            // At a merge, the side that made the latest change to the entry has it unchanged.
            let Some((parent, was, sightings)) =
                holders.into_iter().min_by_key(|(_, was, _)| *was != now)
            else {
                events.push(Event { what: vec!["recorded"], path: now.place.path.clone(), commit });
                events.reverse();
                return Ok((events, is_cut_short));
            };
            let what = now.changes_since(&was);
            if !what.is_empty() {
                events.push(Event { what, path: now.place.path.clone(), commit });
            }
            (now, beside, parents) = (was, sightings, parent.parents.clone());
            commit = Some(parent);
        }
    }

    fn sightings_at(&mut self, commit: &CommitInfo) -> Result<Rc<[Sighting]>> {
        let Some(team) = self.past.team(commit)? else { return Ok(Rc::default()) };
        if let Some(known) = self.by_tree.get(&team) {
            return Ok(known.clone());
        }
        let mut sightings = Vec::new();
        for file in self.past.files(team)? {
            let Some(place) =
                Place::of(&file.0).filter(|place| place.member == self.entry.place().member)
            else {
                continue;
            };
            if !self.by_blob.contains_key(&file) {
                let found = self.sightings_in(&Document::parse(place, self.past.text(file.1)?));
                self.by_blob.insert(file.clone(), found);
            }
            sightings.extend_from_slice(&self.by_blob[&file]);
        }
        Ok(self.by_tree.entry(team).or_insert(sightings.into()).clone())
    }

    fn sightings_in(&self, document: &Document) -> Vec<Sighting> {
        let (prefix, place) = (self.entry.id_prefix(), Rc::new(document.place().clone()));
        let near = document.entries().filter(|other| other.id_prefix() == prefix);
        let mut seen = FxHashSet::default();
        let distinct = near.filter(|other| seen.insert(other.text()));
        distinct.map(|other| self.sighting(&other, place.clone())).collect()
    }

    fn sighting(&self, other: &Entry<'_>, place: Rc<Place>) -> Sighting {
        Sighting {
            place,
            id: other.id(),
            wording: EntryId::of(other.content()),
            has_heading: other.has_heading(),
            is_pinned: other.asks_to_be_pinned(),
            shares_heading: other.stored_id().is_none()
                && other.first_line() == self.entry.first_line(),
        }
    }
}
