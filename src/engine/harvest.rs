//! Sorts out what an agent did to the team's folder, so that a run only adds files there.
//!
//! New entries get a name that no other run can have. Text that was added to a log becomes an
//! entry. Any other edit is moved out of the way and reported, unless the user allowed it.

use std::path::{Path, PathBuf};

use super::checkout::some_of;
use super::desk::{Change, Desk};
use super::session::Session;
use crate::git::literal;
use crate::store::{INBOX, Store};
use crate::{MemberId, Result, ResultExt, StepId, files, memory, secrets, text};

/// The staged result of a step.
pub(super) struct Work {
    pub tree: String,
    /// Changed paths, not counting new entries.
    pub code: Vec<String>,
    /// Whether there is anything to commit.
    pub changed: bool,
}

pub(super) struct Harvest<'a> {
    pub session: &'a Session<'a>,
    pub desk: &'a Desk,
    pub step: &'a StepId,
    pub member: Option<&'a MemberId>,
    /// The step's view of the team, which adds to its worktree.
    pub entries: &'a Store,
}

impl Harvest<'_> {
    pub fn gather(&self) -> Result<Work> {
        let team = self.session.team_path();
        let mut tree = self.desk.stage(&team)?;
        let mut changes = self.desk.changes(&tree)?;
        if !self.desk.is_in_place()
            && changes.iter().any(|change| self.within_team(change).is_some())
        {
            self.sort_out_edits(&changes, &tree)?;
            self.file_entries(&self.desk.changes(&self.desk.stage(&team)?)?)?;
            tree = self.desk.stage(&team)?;
            changes = self.desk.changes(&tree)?;
        }
        let changed = !changes.is_empty();
        changes.retain(|change| self.new_entry(change).is_none());
        Ok(Work { tree, changed, code: changes.into_iter().map(|change| change.path).collect() })
    }

    /// The path from the team's folder, if it is in there.
    fn within_team<'c>(&self, change: &'c Change) -> Option<&'c str> {
        let rest = change.path.strip_prefix(&self.session.team_path())?;
        rest.strip_prefix('/').or(rest.is_empty().then_some(""))
    }

    fn new_entry<'c>(&self, change: &'c Change) -> Option<&'c str> {
        let path = self.within_team(change).filter(|_| change.added)?;
        let takes_entries = match path.split('/').collect::<Vec<_>>()[..] {
            [.., name] if name.starts_with('.') => false,
            ["decisions", INBOX, _] | ["agents", _, INBOX, _] => true,
            [folder, _] => memory::LOG_FOLDERS.contains(&folder),
            _ => false,
        };
        (takes_entries && self.regular_file(change).is_some()).then_some(path)
    }

    fn regular_file(&self, change: &Change) -> Option<PathBuf> {
        let path = self.desk.root().join(&change.path);
        path.symlink_metadata().is_ok_and(|file| file.is_file()).then_some(path)
    }

    fn sort_out_edits(&self, changes: &[Change], tree: &str) -> Result<()> {
        let kept_in = self.session.run.dir.join("left-out").join(self.step.as_str());
        let (mut undone, mut left_out) = (Vec::new(), Vec::new());
        for change in changes.iter().filter(|change| self.new_entry(change).is_none()) {
            let Some(path) = self.within_team(change) else { continue };
            let file = self.regular_file(change);
            if self.session.origin.options.allow_team_edits {
                file.as_deref().map_or(Ok(()), redact_in_place)?;
                continue;
            }
            undone.push(literal(&change.path));
            if file.is_some() && self.rescue_additions(change, path, tree)? {
                continue;
            }
            if let Some(file) = file {
                files::write(
                    &kept_in.join(path),
                    secrets::redact(&files::read(&file)?).as_bytes(),
                )?;
            }
            left_out.push(change.path.clone());
        }
        if !left_out.is_empty() {
            let (names, copies) = (some_of(&left_out), kept_in.display());
            let text = format!(
                "edits of {names} were left out (--allow-team-edits keeps them); copies are in {copies}"
            );
            self.session.warn(Some(self.step), text)?;
        }
        if !undone.is_empty() {
            let source = format!("--source={}", self.desk.start);
            let restore = [
                "restore",
                "--staged",
                "--worktree",
                &source,
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            self.desk.repo().git(restore).stdin(undone.join("\0")).run()?;
        }
        Ok(())
    }

    /// Files the lines that were added to a log as entries. Returns whether that was the whole edit.
    fn rescue_additions(&self, change: &Change, path: &str, tree: &str) -> Result<bool> {
        let diff = [
            "diff-tree",
            "-p",
            "-U0",
            "--text",
            "--ignore-space-at-eol",
            self.desk.start.as_str(),
            tree,
            "--",
        ];
        let patch = self.desk.repo().git(diff).arg(literal(&change.path)).run()?;
        let lines = || patch.lines().skip_while(|line| !line.starts_with("@@"));
        let added: Vec<&str> = lines().filter_map(|line| line.strip_prefix('+')).collect();
        let only_added = !lines().any(|line| line.starts_with('-'));
        Ok(memory::rescue(self.entries, path, &added.join("\n"), self.member)? && only_added)
    }

    fn file_entries(&self, changes: &[Change]) -> Result<()> {
        let run = self.session.run.id().as_str();
        let direct = self.session.origin.direct_entries.as_ref().filter(|dir| dir.is_dir());
        for change in changes {
            let Some(path) = self.new_entry(change).map(Path::new) else { continue };
            let file = self.desk.root().join(&change.path);
            if path.to_string_lossy().contains(run) && direct.is_none() {
                redact_in_place(&file)?;
                continue;
            }
            let text = secrets::redact(&files::read(&file)?).into_owned();
            let team =
                direct.cloned().unwrap_or_else(|| self.desk.root().join(self.session.team_path()));
            let folder = files::join_within(&team, path.parent().unwrap_or(path), &team)?;
            let stem = portable(&path.file_stem().unwrap_or_default().to_string_lossy());
            // Steps of one run work side by side, and one step can be done twice.
            let name = |copy: usize| format!("{stem}-{run}-{}{}.md", self.step, "+".repeat(copy));
            let mut copy = 0;
            while !files::create(&folder.join(name(copy)), &text)? {
                copy += 1;
            }
            std::fs::remove_file(&file).on("remove", &file)?;
        }
        Ok(())
    }
}

/// A name that every system accepts.
fn portable(stem: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    stem.chars().take(80).map(plain).collect()
}

fn redact_in_place(file: &Path) -> Result<()> {
    let bytes = files::read_bytes(file)?.unwrap_or_default();
    match secrets::redact(&text::decode(&bytes)) {
        std::borrow::Cow::Owned(clean) => files::write(file, clean),
        std::borrow::Cow::Borrowed(_) => Ok(()),
    }
}
