//! The copy of the team's memory that the Scribe and nap work on.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{ScribeReport, fold};
use crate::memory::entry::{self, Document, Kind};
use crate::memory::load::Memory;
use crate::memory::merge;
use crate::memory::place::{Place, Scope};
use crate::store::transaction::Transaction;
use crate::{Error, Result, Workspace, text};

/// The team's memory as it is going to be.
pub struct Draft {
    pub memory: Memory,
    changed: Vec<Place>,
    removed: Vec<String>,
    /// Each changed or removed file as it was.
    originals: Vec<Document>,
    /// No report depends on what an archive becomes, so a dry run does not work that out.
    pub is_dry_run: bool,
}

impl Draft {
    /// Runs `edit` in a transaction, on every entry and with Git's conflicts resolved. A conflict
    /// that needs a person is an error, and `edit` does not run; what could be merged is still saved.
    pub fn edit<T>(
        workspace: &Workspace,
        dry_run: bool,
        mut edit: impl FnMut(&mut Transaction, Self, ScribeReport) -> Result<T>,
    ) -> Result<T> {
        workspace.store.transact_or_preview(dry_run, |files| {
            let paths = Scope::All.files(&workspace.store)?;
            let places: Vec<Place> = paths.iter().filter_map(|path| Place::of(path)).collect();
            let mut memory = Memory::read(places.clone(), |path| files.read(path))?;

            let merge::Resolution { files: merged, dispute } =
                merge::resolve_conflicts(workspace, &memory)?;
            if !merged.is_empty() {
                memory = Memory::read(places, |path| {
                    let file = merged.iter().find(|file| file.path() == path);
                    file.map_or_else(|| files.read(path), |file| Ok(Some(file.text().to_owned())))
                })?;
            }
            let changed: Vec<Place> = merged.into_iter().map(|file| file.place().clone()).collect();
            let report = ScribeReport {
                resolved: changed.iter().map(|place| place.path.clone()).collect(),
                skipped: fold::strays(&paths).collect(),
                ..ScribeReport::default()
            };
            let (removed, originals) = Default::default();
            let draft = Self { memory, changed, removed, originals, is_dry_run: dry_run };
            match dispute {
                None => edit(files, draft, report).map(Ok),
                Some(dispute) => draft.stage(files).map(|()| Err(dispute)),
            }
        })?
    }

    pub fn logs(&self, wanted: impl Fn(&Document) -> bool) -> Vec<Place> {
        let documents = self.memory.documents().iter().filter(|document| wanted(document));
        let mut logs: Vec<Place> = documents.map(|document| document.place().clone()).collect();
        logs.sort_by_key(|log| log.member.is_some());
        logs
    }

    /// The archive of `log`, under the name that it has on disk.
    pub fn archive_of(&self, log: &Place) -> Place {
        let archive = log.archive();
        self.memory.document(&archive).map_or(archive, |document| document.place().clone())
    }

    pub fn with_archives(&self, logs: &[Place]) -> Vec<String> {
        logs.iter().flat_map(|log| [log.path.clone(), self.archive_of(log).path]).collect()
    }

    /// Entries must not move from a file that Git keeps to one that it does not.
    pub fn check_archive(
        &self,
        workspace: &Workspace,
        log: &Place,
        ignored: &FxHashSet<String>,
    ) -> Result<()> {
        let archive = self.archive_of(log).path;
        if !ignored.contains(&archive) || ignored.contains(&log.path) {
            return Ok(());
        }
        let archive = workspace.store.label(&archive);
        Err(Error::new(format!(
            "Git ignores {archive}, so entries moved there would never be committed"
        ))
        .hint(format!(
            "`git check-ignore -v {archive}` shows the rule; remove it and run `squad nap`"
        )))
    }

    pub fn put(&mut self, document: Document) {
        let is_first_change = !self.originals.iter().any(|old| old.path() == document.path());
        if !self.changed.contains(document.place()) {
            self.changed.push(document.place().clone());
        }
        self.originals.extend(self.memory.replace(document).filter(|_| is_first_change));
    }

    pub fn remove(&mut self, paths: &FxHashSet<String>) {
        let gone = self.memory.remove(|document| paths.contains(document.path()));
        self.removed.extend(gone.iter().map(|document| document.path().to_owned()));
        self.originals.extend(gone);
    }

    /// Fails unless every line that is about to be overwritten or removed is somewhere in the result.
    pub fn verify(&self, workspace: &Workspace) -> Result<()> {
        fn lines(document: &Document) -> impl Iterator<Item = &str> {
            let blocks =
                document.blocks().iter().filter(|block| !matches!(block.kind, Kind::Index));
            blocks.flat_map(|block| entry::content(document.text_of(block)))
        }
        let mut missing: FxHashSet<&str> = self.originals.iter().flat_map(lines).collect();
        for document in self.memory.documents() {
            if !missing.is_empty() {
                entry::content(document.text()).for_each(|line| _ = missing.remove(line));
            }
        }
        for document in self.originals.iter().filter(|_| !missing.is_empty()) {
            if let Some(line) = lines(document).find(|line| missing.contains(line)) {
                let (file, line) = (workspace.store.label(document.path()), text::clip(line, 80));
                return Err(Error::new(format!(
                    "{file} would lose the line {line:?}, so nothing changed"
                ))
                .hint("this is a bug in squad; please report it"));
            }
        }
        Ok(())
    }

    /// Archives before logs and logs before inboxes: the copy before the cut.
    pub fn stage(mut self, files: &mut Transaction) -> Result<()> {
        self.changed.sort_by_key(|place| Reverse(place.shelf));
        for document in self.changed.iter().filter_map(|place| self.memory.document(place)) {
            document.check_size()?;
            files.write_moved(document.path(), document.text())?;
        }
        self.removed.iter().try_for_each(|path| files.remove(path))
    }
}
