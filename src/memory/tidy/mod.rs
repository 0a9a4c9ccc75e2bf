//! The Scribe and nap.
//!
//! Both work on a copy of the team's memory, check that no line of it has gone, and only then stage
//! the result in one transaction. A dry run is the same code over a transaction that cannot commit.

mod compact;
mod fold;
mod logs;
mod tension;
#[cfg(test)]
mod tests;
mod watch;

use std::cmp::Reverse;

pub use compact::{Compaction, Held};
use jiff::Timestamp;
pub use logs::RollUp;
use rustc_hash::FxHashSet;
use serde::Serialize;
pub use tension::Tension;
pub use watch::scribe_on_arrival;

use super::budget::Limits;
use super::entry::{self, Document, Kind, Summary};
use super::load::Memory;
use super::place::{Place, Scope};
use super::{git_setup, merge};
use crate::config::keys;
use crate::store::transaction::Transaction;
use crate::{Error, Result, Workspace, text};

/// Paths are relative to the team's folder.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ScribeReport {
    /// Files whose Git conflict was resolved.
    pub resolved: Vec<String>,
    /// Each entry as it was in its inbox.
    pub folded: Vec<Summary>,
    /// Pending entries that the team had already, word for word.
    pub duplicates: Vec<Summary>,
    pub skipped: Vec<Skipped>,
    /// New decisions that seem to disagree with another.
    pub conflicts: Vec<Tension>,
    /// Logs that gained text which looks like a secret.
    pub secrets: Vec<String>,
    /// Logs that the fold pushed over their budget.
    pub napped: Vec<Compaction>,
}

impl ScribeReport {
    pub fn changed_files(&self) -> bool {
        !(self.resolved.is_empty() && self.folded.is_empty() && self.duplicates.is_empty())
    }
}

/// A file that was left as it is.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct NapOptions {
    /// Halves the budgets.
    pub deep: bool,
    pub dry_run: bool,
    /// Counts tokens with the tokenizer, which is slow to load, in place of estimating them.
    pub exact_tokens: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct NapReport {
    pub scribe: ScribeReport,
    /// Each log that lost entries, or is still over its budget.
    pub files: Vec<Compaction>,
    pub logs: Vec<RollUp>,
}

/// Folds every pending entry into its log.
pub fn scribe(workspace: &Workspace) -> Result<ScribeReport> {
    let limits = Limits::new(&workspace.config)?;
    workspace.store.transact(|files| {
        let mut report = ScribeReport::default();
        let mut draft = Draft::open(workspace, files, &mut report)?;
        let were_over =
            draft.logs(|log| limits.of(log.place()).is_some_and(|limit| log.text().len() > limit));
        fold::fold(&mut draft, Timestamp::now(), &mut report);

        let pushed_over = draft.logs(|log| {
            limits.of(log.place()).is_some_and(|limit| log.text().len() > limit)
                && !were_over.contains(log.place())
        });
        let ignored = git_setup::ignored(workspace, &draft.with_archives(&pushed_over))?;
        for log in &pushed_over {
            match draft.check_archive(workspace, log, &ignored) {
                Ok(()) => report.napped.extend(compact::compact(&mut draft, log, limits, false)),
                Err(cause) => report.skipped.push(Skipped {
                    path: log.path.clone(),
                    reason: format!("it is over budget, but {cause}"),
                }),
            }
        }
        draft.verify(workspace)?;
        draft.stage(files)?;
        Ok(report)
    })
}

/// Runs the Scribe, brings each log within its budget, and rolls up old run logs.
pub fn nap(workspace: &Workspace, options: NapOptions) -> Result<NapReport> {
    let limits = Limits::new(&workspace.config)?;
    let limits = if options.deep { limits.halved() } else { limits };
    let log_days = workspace.config.get(&keys::memory::LOG_DAYS)?;
    workspace.store.transact_or_preview(options.dry_run, |files| {
        let (mut report, now) = (NapReport::default(), Timestamp::now());
        let mut draft = Draft::open(workspace, files, &mut report.scribe)?;
        fold::fold(&mut draft, now, &mut report.scribe);

        let due = draft
            .logs(|log| limits.of(log.place()).is_some_and(|limit| compact::is_due(log, limit)));
        let months = logs::old_months(files, now, log_days)?;
        let mut paths = draft.with_archives(&due);
        paths.extend(months.iter().flat_map(logs::Month::paths));
        // Git answers while the entries are sorted out.
        let ignored = std::thread::scope(|scope| {
            let asking = scope.spawn(|| git_setup::ignored(workspace, &paths));
            let compact = |log| compact::compact(&mut draft, log, limits, options.exact_tokens);
            report.files = due.iter().filter_map(compact).collect();
            asking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        let archiving = |log: &&Place| {
            report.files.iter().any(|file| file.path == log.path && file.archived > 0)
        };
        due.iter()
            .filter(archiving)
            .try_for_each(|log| draft.check_archive(workspace, log, &ignored))?;
        for month in months {
            match month.would_leave_git(&ignored) {
                true => report.scribe.skipped.push(month.skipped()),
                false => report.logs.push(month.stage(files)?),
            }
        }
        if !options.dry_run {
            draft.verify(workspace)?;
            draft.stage(files)?;
        }
        Ok(report)
    })
}

/// The team's memory as it is going to be.
struct Draft {
    memory: Memory,
    changed: Vec<Place>,
    removed: Vec<String>,
    /// Each changed or removed file as it was.
    originals: Vec<Document>,
    /// No report depends on what an archive becomes, so a dry run does not work that out.
    is_dry_run: bool,
}

impl Draft {
    /// Reads every entry, with Git's conflicts resolved.
    fn open(workspace: &Workspace, files: &Transaction, report: &mut ScribeReport) -> Result<Self> {
        let paths = Scope::All.files(&workspace.store)?;
        report.skipped.extend(fold::strays(&paths));
        let places: Vec<Place> = paths.iter().filter_map(|path| Place::of(path)).collect();
        let mut memory = Memory::read(places.clone(), |path| files.read(path))?;
        let resolved = merge::resolve_conflicts(workspace, &memory)?;
        if !resolved.is_empty() {
            let text_of = |path: &str| {
                resolved.iter().find(|file| file.path() == path).map(|file| file.text().to_owned())
            };
            memory = Memory::read(places, |path| {
                text_of(path).map_or_else(|| files.read(path), |text| Ok(Some(text)))
            })?;
        }
        report.resolved = resolved.iter().map(|file| file.path().to_owned()).collect();
        let changed = resolved.iter().map(|file| file.place().clone()).collect();
        Ok(Self {
            memory,
            changed,
            removed: Vec::new(),
            originals: Vec::new(),
            is_dry_run: files.is_preview(),
        })
    }

    fn logs(&self, wanted: impl Fn(&Document) -> bool) -> Vec<Place> {
        let documents = self.memory.documents().iter().filter(|document| wanted(document));
        let mut logs: Vec<Place> = documents.map(|document| document.place().clone()).collect();
        logs.sort_by_key(|log| log.member.is_some());
        logs
    }

    /// The archive of `log`, under the name that it has on disk.
    fn archive_of(&self, log: &Place) -> Place {
        let archive = log.archive();
        self.memory.document(&archive).map_or(archive, |document| document.place().clone())
    }

    fn with_archives(&self, logs: &[Place]) -> Vec<String> {
        logs.iter().flat_map(|log| [log.path.clone(), self.archive_of(log).path]).collect()
    }

    /// Entries must not move from a file that Git keeps to one that it does not.
    fn check_archive(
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

    fn put(&mut self, document: Document) {
        let is_first_change = !self.originals.iter().any(|old| old.path() == document.path());
        if !self.changed.contains(document.place()) {
            self.changed.push(document.place().clone());
        }
        self.originals.extend(self.memory.replace(document).filter(|_| is_first_change));
    }

    fn remove(&mut self, paths: &FxHashSet<String>) {
        let gone = self.memory.remove(|document| paths.contains(document.path()));
        self.removed.extend(gone.iter().map(|document| document.path().to_owned()));
        self.originals.extend(gone);
    }

    /// Fails unless every line that is about to be overwritten or removed is somewhere in the result.
    fn verify(&self, workspace: &Workspace) -> Result<()> {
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
    fn stage(mut self, files: &mut Transaction) -> Result<()> {
        self.changed.sort_by_key(|place| Reverse(place.shelf));
        for document in self.changed.iter().filter_map(|place| self.memory.document(place)) {
            document.check_size()?;
            files.write_moved(document.path(), document.text())?;
        }
        self.removed.iter().try_for_each(|path| files.remove(path))
    }
}
