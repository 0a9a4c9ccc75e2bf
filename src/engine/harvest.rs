//! Sorts out what an agent did to the team's folder, so that a run only adds files there.
//!
//! New entries get a name that no other run can have. Text that was added to a log becomes an
//! entry. Any other edit is moved out of the way and reported, unless the user allowed it.

use std::path::{Path, PathBuf};

use super::desk::{Change, Desk};
use super::entries::Slot;
use super::report::some_of;
use super::session::Session;
use super::{strays, submodules};
use crate::git::literal;
use crate::store::Store;
use crate::{MemberId, Result, ResultExt, StepId, files, memory, secrets, text};

/// The staged result of a step.
#[derive(Clone)]
pub(super) struct Work {
    pub tree: String,
    /// Changed paths, not counting new entries.
    pub code: Vec<String>,
    /// From the team's folder.
    pub entries: Vec<String>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.entries.is_empty()
    }
}

/// A tree, and how it differs from the step's start.
type Staged = (String, Vec<Change>);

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
        let (tree, changes) = match self.desk.is_in_place() {
            true => self.stage()?,
            false => self.tidy_team(self.stage_with_strays()?)?,
        };
        let (mut code, mut entries) = (Vec::new(), Vec::new());
        for change in &changes {
            match self.new_entry(change) {
                Some((path, _)) => entries.push(path.to_owned()),
                None => code.push(change.path.clone()),
            }
        }
        Ok(Work { tree, code, entries })
    }

    fn stage(&self) -> Result<Staged> {
        self.with_changes(self.desk.stage(&self.session.team_path())?)
    }

    /// This saves a look at every file of a large project.
    fn stage_team(&self) -> Result<Staged> {
        self.with_changes(self.desk.stage_only(&self.session.team_path())?)
    }

    fn with_changes(&self, tree: String) -> Result<Staged> {
        self.desk.changes(&tree).map(|changes| (tree, changes))
    }

    fn tidy_team(&self, (tree, changes): Staged) -> Result<Staged> {
        if changes.iter().all(|change| self.within_team(change).is_none()) {
            return Ok((tree, changes));
        }
        let undid_some = self.sort_out_edits(&changes, &tree)?;
        self.file_entries(&if undid_some { self.stage_team()?.1 } else { changes })?;
        self.stage_team()
    }

    fn stage_with_strays(&self) -> Result<Staged> {
        let submodules = submodules::rescue(self.session, self.desk, self.step)?;
        let staged = self.stage();
        // Git stages a nested repository as a link, or refuses it if it has no commit.
        let changes = staged.iter().flat_map(|(_, changes)| changes);
        let links: Vec<&str> = changes
            .filter(|change| change.added && !submodules.contains(&change.path))
            .map(|change| change.path.as_str())
            .filter(|path| {
                self.desk.root().join(path).symlink_metadata().is_ok_and(|it| it.is_dir())
            })
            .collect();
        if staged.is_ok() && links.is_empty() {
            return staged;
        }
        let absorbed = strays::absorb_repositories(self.desk, &links)?;
        if absorbed.is_empty() && links.is_empty() {
            return staged;
        }
        for folder in absorbed {
            let text =
                format!("{folder} was a Git repository; its files are kept, and not its history");
            self.session.warn(Some(self.step), text)?;
        }
        self.stage()
    }

    /// The path from the team's folder, if it is in there.
    fn within_team<'c>(&self, change: &'c Change) -> Option<&'c str> {
        let rest = change.path.strip_prefix(&self.session.team_path())?;
        rest.strip_prefix('/').or(rest.is_empty().then_some(""))
    }

    fn new_entry<'c>(&self, change: &'c Change) -> Option<(&'c str, Slot)> {
        let path = self.within_team(change).filter(|_| change.added)?;
        Some((path, Slot::of(path)?)).filter(|_| self.regular_file(change).is_some())
    }

    fn regular_file(&self, change: &Change) -> Option<PathBuf> {
        let path = self.desk.root().join(&change.path);
        path.symlink_metadata().is_ok_and(|file| file.is_file()).then_some(path)
    }

    /// Returns whether it undid any.
    fn sort_out_edits(&self, changes: &[Change], tree: &str) -> Result<bool> {
        let kept_in = self.session.run.left_out().join(self.step.as_str());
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
                files::write(&kept_in.join(path), without_secrets(&file)?)?;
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
                "--ignore-skip-worktree-bits",
                &source,
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            self.desk.repo().git(restore).stdin(undone.join("\0")).run()?;
        }
        Ok(!undone.is_empty())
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
        let patch = self.desk.repo().git(diff).arg(literal(&change.path)).bytes()?;
        let (added, is_all) = match str::from_utf8(&patch) {
            Ok(patch) if !patch.contains('\0') => {
                let lines = || patch.lines().skip_while(|line| !line.starts_with("@@"));
                let added: Vec<&str> = lines().filter_map(|line| line.strip_prefix('+')).collect();
                (added.join("\n"), !lines().any(|line| line.starts_with('-')))
            }
            // Git cannot tell lines apart in other encodings.
            _ => {
                let blob = |tree: &str| {
                    self.desk
                        .repo()
                        .git(["cat-file", "blob", &format!("{tree}:{}", change.path)])
                        .bytes()
                };
                let old = if change.added { Vec::new() } else { blob(self.desk.start.as_str())? };
                let Some(added) = appended(&old, &blob(tree)?) else { return Ok(false) };
                let is_intact = !added.contains(char::REPLACEMENT_CHARACTER);
                (added, is_intact)
            }
        };
        Ok(memory::rescue(self.entries, path, &added, self.member)? && is_all)
    }

    fn file_entries(&self, changes: &[Change]) -> Result<()> {
        let team = self.desk.root().join(self.session.team_path());
        for (path, slot) in changes.iter().filter_map(|change| self.new_entry(change)) {
            let (file, slot) = (team.join(path), slot.unique(self.session, self.step));
            if slot.holds(path) {
                redact_in_place(&file)?;
            } else {
                slot.fill(&team, &without_secrets(&file)?)?;
                std::fs::remove_file(&file).on("remove", &file)?;
            }
        }
        Ok(())
    }
}

/// The text after `old` in `new`. A shell appends in its own encoding, whichever the file has.
fn appended(old: &[u8], new: &[u8]) -> Option<String> {
    const BIG_ENDIAN: &[u8] = b"\xFE\xFF";
    const LITTLE_ENDIAN: &[u8] = b"\xFF\xFE";
    let tail = new.strip_prefix(old)?;
    let has_mark = tail.starts_with(BIG_ENDIAN) || tail.starts_with(LITTLE_ENDIAN);
    let mark = match old.starts_with(BIG_ENDIAN) {
        _ if has_mark || !tail.contains(&0) => &[],
        true => BIG_ENDIAN,
        false => LITTLE_ENDIAN,
    };
    Some(text::decode(&[mark, tail].concat()).into_owned())
}

/// A file's very bytes, unless it holds a secret.
fn without_secrets(file: &Path) -> Result<Vec<u8>> {
    let bytes = files::read_bytes(file)?.unwrap_or_default();
    Ok(redacted(&bytes).map_or(bytes, String::into_bytes))
}

fn redact_in_place(file: &Path) -> Result<()> {
    let bytes = files::read_bytes(file)?.unwrap_or_default();
    redacted(&bytes).map_or(Ok(()), |clean| files::write(file, clean))
}

fn redacted(bytes: &[u8]) -> Option<String> {
    match secrets::redact(&text::decode(bytes)) {
        std::borrow::Cow::Owned(clean) => Some(clean),
        std::borrow::Cow::Borrowed(_) => None,
    }
}
