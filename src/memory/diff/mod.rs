//! What the team learned between two points in its history, entry by entry.
//!
//! A line diff of a nap is thousands of lines that mean "nothing changed", and hides the one new
//! pin. Here an entry is followed from inbox to log to archive by its id.

mod markdown;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::entry::{Document, Entry, EntryId, Kind, Summary};
use super::load::Memory;
use super::merge::pairing::{Version, pair};
use super::past::{self, Past};
use super::place::{Place, Shelf};
use crate::git::Commit;
use crate::{MemberId, Result, Workspace};

/// An entry is in each list that applies to it, except that a new pinned one is only in `pinned`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TeamDiff {
    /// Where the two histories part. `None` before the first commit.
    pub base: Option<Commit>,
    /// Charters, routing, settings and the standing text of logs: what steers every later run.
    pub files: Vec<FileChange>,
    pub pinned: Vec<Change>,
    pub unpinned: Vec<Change>,
    pub added: Vec<Change>,
    pub edited: Vec<Change>,
    pub superseded: Vec<Change>,
    pub removed: Vec<Change>,
    pub archived: Vec<Change>,
    /// Entries that only went from an inbox to their log.
    pub folded: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub entry: Summary,
    /// Its text, or for an edit the lines that differ, each after `- ` or `+ `.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<EntryId>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FileChange {
    /// Relative to the team's folder.
    pub path: String,
    /// `added`, `edited` or `removed`.
    pub change: &'static str,
    /// The lines that differ, each after `- ` or `+ `.
    pub text: String,
}

/// How much of each entry a report shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Title,
    Text,
    Lines,
}

impl TeamDiff {
    /// The lists that have entries, in the order that a reviewer needs them.
    pub fn sections(&self) -> impl Iterator<Item = (&'static str, &[Change], Detail)> {
        let sections = [
            ("Pinned", &self.pinned, Detail::Text),
            ("Unpinned", &self.unpinned, Detail::Title),
            ("Added", &self.added, Detail::Text),
            ("Edited", &self.edited, Detail::Lines),
            ("Superseded", &self.superseded, Detail::Title),
            ("Removed", &self.removed, Detail::Title),
            ("Archived", &self.archived, Detail::Title),
        ];
        let filled = sections.into_iter().filter(|(_, changes, _)| !changes.is_empty());
        filled.map(|(name, changes, detail)| (name, changes.as_slice(), detail))
    }

    /// Whether there is nothing to review.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.sections().next().is_none()
    }
}

/// The default branch, so that a branch shows what its pull request would. On it, the last commit.
pub fn default_base(workspace: &Workspace) -> Result<String> {
    let repo = Past::open(workspace)?.repo;
    let current = repo.current_branch()?;
    for name in
        repo.default_branch()?.into_iter().filter(|default| current.as_ref() != Some(default))
    {
        for name in [name.clone(), format!("origin/{name}")] {
            if repo.find(&name)?.is_some() {
                return Ok(name);
            }
        }
    }
    Ok("HEAD".to_owned())
}

/// What `head` has done since it parted from `base`. With no `head`, the working tree's files count.
pub fn between(workspace: &Workspace, base: &str, head: Option<&str>) -> Result<TeamDiff> {
    let past = Past::open(workspace)?;
    let tip =
        head.map_or_else(|| past.repo.find("HEAD"), |head| past.repo.resolve(head).map(Some))?;
    let base = match &tip {
        None if base == "HEAD" => None,
        None => Some(past.repo.resolve(base)?),
        Some(tip) => {
            let base = past.repo.resolve(base)?;
            Some(past.repo.fork_point(&base, tip)?.unwrap_or(base))
        }
    };
    let old = files_at(&past, base.as_ref())?;
    let new = if head.is_some() { files_at(&past, tip.as_ref())? } else { files_now(workspace)? };
    Ok(TeamDiff { base, ..compare(old, new)? })
}

type Files = BTreeMap<String, String>;

fn files_at(past: &Past, commit: Option<&Commit>) -> Result<Files> {
    let commit = commit.map(|commit| past.commit(commit)).transpose()?.flatten();
    let Some(team) = commit.map(|commit| past.team(&commit)).transpose()?.flatten() else {
        return Ok(Files::new());
    };
    past.files(team)?.into_iter().map(|(path, blob)| Ok((path, past.text(blob)?))).collect()
}

fn files_now(workspace: &Workspace) -> Result<Files> {
    let mut files = Files::new();
    for item in
        workspace.store.walk("")?.into_iter().filter(|item| !past::is_bookkeeping(&item.path))
    {
        files.extend(workspace.store.read(&item.path)?.map(|text| (item.path, text)));
    }
    Ok(files)
}

fn compare(mut old_files: Files, mut new_files: Files) -> Result<TeamDiff> {
    let (old, new) = (take_memory(&mut old_files)?, take_memory(&mut new_files)?);
    let mut diff = TeamDiff { files: file_changes(&old_files, &new_files), ..TeamDiff::default() };
    let successors = new.successors();
    let (mut old, new) = (by_log(&old), by_log(&new));
    for (log, new) in &new {
        diff.compare_log(&old.remove(log).unwrap_or_default(), new, &successors);
    }
    old.values().for_each(|old| diff.compare_log(old, &[], &successors));
    Ok(diff)
}

/// Takes the entries out of `files`. A log stays, as the text around its entries.
fn take_memory(files: &mut Files) -> Result<Memory> {
    let places: Vec<Place> = files.keys().filter_map(|path| Place::of(path)).collect();
    let texts = places.into_iter().filter_map(|place| Some((files.remove(&place.path)?, place)));
    let memory = Memory::parse(texts.map(|(text, place)| (place, text)).collect())?;
    for document in memory.documents().iter().filter(|file| file.place().shelf == Shelf::Main) {
        let standing =
            document.blocks().iter().filter(|block| matches!(block.kind, Kind::Frame | Kind::Core));
        let lines = standing.flat_map(|block| document.text_of(block).lines());
        let text: Vec<&str> =
            lines.filter(|line| !line.trim().is_empty() && !line.starts_with('#')).collect();
        if !text.is_empty() {
            files.insert(document.path().to_owned(), text.join("\n"));
        }
    }
    Ok(memory)
}

fn by_log(memory: &Memory) -> BTreeMap<Option<&MemberId>, Vec<Version<'_>>> {
    let mut logs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let entries =
        |document| Version::all(document).into_iter().filter(|version| version.entry().is_some());
    for document in memory.documents() {
        logs.entry(Document::place(document).member.as_ref())
            .or_default()
            .extend(entries(document));
    }
    logs
}

impl TeamDiff {
    fn compare_log<'a>(
        &mut self,
        old: &[Version<'a>],
        new: &[Version<'a>],
        successors: &FxHashMap<EntryId, Entry<'_>>,
    ) {
        let origins = pair(old, new, true);
        let change = |entry: &Entry<'_>, text: String| {
            let entry = entry.summary();
            Change { superseded_by: successors.get(&entry.id).map(Entry::id), entry, text }
        };
        let whole = |entry: &Entry<'_>| {
            change(entry, crate::text::unix_lines(entry.body()).trim().to_owned())
        };
        // One more copy of an entry, or one fewer, is no news unless its words differ.
        let [old_words, new_words] = [old, new].map(|versions| {
            LazyCell::new(move || entries(versions).map(wording).collect::<FxHashSet<_>>())
        });

        let mut is_kept = vec![false; old.len()];
        origins.iter().flatten().for_each(|&at| is_kept[at] = true);
        for (ref entry, origin) in entries(new).zip(origins) {
            let Some(was) = origin.and_then(|at| old[at].entry()) else {
                if entry.is_pinned() {
                    self.pinned.push(whole(entry));
                } else if !old_words.contains(&wording(*entry)) {
                    self.added.push(whole(entry));
                }
                continue;
            };
            let is_archived = |entry: &Entry<'_>| entry.place().shelf == Shelf::Archive;
            for (applies, list) in [
                (entry.is_pinned() && !was.is_pinned(), &mut self.pinned),
                (was.is_pinned() && !entry.is_pinned(), &mut self.unpinned),
                (entry.is_superseded() && !was.is_superseded(), &mut self.superseded),
                (is_archived(entry) && !is_archived(&was), &mut self.archived),
            ] {
                list.extend(applies.then(|| whole(entry)));
            }
            if !entry.says_the_same_as(&was) {
                self.edited.push(change(entry, changed_lines(was.content(), entry.content())));
            }
            self.folded += usize::from(
                was.place().shelf == Shelf::Pending && entry.place().shelf == Shelf::Main,
            );
        }
        for (entry, _) in entries(old).zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            self.removed.extend((!new_words.contains(&wording(entry))).then(|| whole(&entry)));
        }
    }
}

fn entries<'a>(versions: &[Version<'a>]) -> impl Iterator<Item = Entry<'a>> {
    versions.iter().filter_map(Version::entry)
}

fn wording(entry: Entry<'_>) -> EntryId {
    EntryId::of(entry.content())
}

fn file_changes(old: &Files, new: &Files) -> Vec<FileChange> {
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let change = |path: &String| {
        let (was, now) = (old.get(path), new.get(path));
        let [old_lines, new_lines] = [was, now].map(|text| text.map_or("", String::as_str).lines());
        let change = match (was, now) {
            (None, _) if Place::of(path).is_none() => "added",
            (_, None) if Place::of(path).is_none() => "removed",
            _ if old_lines.clone().eq(new_lines.clone()) => return None,
            _ => "edited",
        };
        Some(FileChange { path: path.clone(), change, text: changed_lines(old_lines, new_lines) })
    };
    let mut changes: Vec<FileChange> = paths.into_iter().filter_map(change).collect();
    let steers = |path: &str| {
        ["config.json", "routing.md", "team.md", "charter.md"]
            .iter()
            .position(|name| path.ends_with(name))
    };
    changes.sort_by_key(|change| steers(&change.path).unwrap_or(usize::MAX));
    changes
}

/// The lines that only one side has, in linear time. A line that merely moved is not among them.
fn changed_lines<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.collect(), new.collect());
    let only_in = |sign: &str, lines: &[&str], others: &[&str]| {
        let mut spare: FxHashMap<&str, usize> = FxHashMap::default();
        others.iter().for_each(|line| *spare.entry(line).or_default() += 1);
        let mut is_matched = |line: &str| {
            spare.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        let alone = lines.iter().filter(|line| !is_matched(line) && !line.trim().is_empty());
        alone.map(|line| format!("{sign} {line}\n")).collect::<String>()
    };
    only_in("-", &old, &new) + &only_in("+", &new, &old)
}

#[cfg(test)]
mod tests;
