//! The Scribe and nap.
//!
//! Both work on a copy of the team's memory, check that no line of it has gone, and only then stage
//! the result in one transaction. A dry run is the same code over a transaction that cannot commit.

mod compact;
mod draft;
mod fold;
mod logs;
mod tension;
#[cfg(test)]
mod tests;
mod watch;

pub use compact::{Compaction, Held};
use draft::Draft;
use jiff::Timestamp;
pub use logs::RollUp;
use serde::Serialize;
pub use tension::Tension;
pub use watch::scribe_on_arrival;

use super::budget::Limits;
use super::entry::Summary;
use super::git_setup;
use super::place::Place;
use crate::config::keys;
use crate::{Result, Workspace};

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
    Draft::edit(workspace, false, |files, mut draft, mut report| {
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
    Draft::edit(workspace, options.dry_run, |files, mut draft, scribe| {
        let (mut report, now) = (NapReport { scribe, ..NapReport::default() }, Timestamp::now());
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
