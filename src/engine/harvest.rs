//! Sorts out what an agent did to the team's folder, so that a run only adds files there.
//!
//! New entries get a name that no other run can have. Text that was added to a log becomes an
//! entry. Any other edit is moved out of the way and reported, unless the user allowed it.

use std::path::{Path, PathBuf};

use super::checkout::some_of;
use super::desk::{Change, Desk};
use super::session::Session;
use super::strays;
use crate::git::literal;
use crate::store::{INBOX, Store};
use crate::{Error, MemberId, Result, ResultExt, StepId, files, memory, secrets, text};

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
        let (mut tree, mut changes) = match self.desk.is_in_place() {
            true => self.stage()?,
            false => self.stage_with_strays()?,
        };
        if !self.desk.is_in_place()
            && changes.iter().any(|change| self.within_team(change).is_some())
        {
            self.sort_out_edits(&changes, &tree)?;
            self.file_entries(&self.stage()?.1)?;
            (tree, changes) = self.stage()?;
        }
        let changed = !changes.is_empty();
        changes.retain(|change| self.new_entry(change).is_none());
        Ok(Work { tree, changed, code: changes.into_iter().map(|change| change.path).collect() })
    }

    fn stage(&self) -> Result<(String, Vec<Change>)> {
        let tree = self.desk.stage(&self.session.team_path())?;
        self.desk.changes(&tree).map(|changes| (tree, changes))
    }

    fn stage_with_strays(&self) -> Result<(String, Vec<Change>)> {
        let (staged, submodules) = (self.stage(), strays::submodules(self.desk)?);
        submodules.iter().try_for_each(|path| self.copy_out_of_submodule(path))?;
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

    fn copy_out_of_submodule(&self, submodule: &str) -> Result<()> {
        let changed = strays::changed_in_submodule(self.desk, submodule, &self.session.ws.env)?;
        if changed.is_empty() {
            return Ok(());
        }
        let kept_in = self.left_out_folder();
        for file in &changed {
            let copy = kept_in.join(file.strip_prefix(self.desk.root()).map_err(Error::new)?);
            files::create_dir(copy.parent().unwrap_or(&kept_in))?;
            std::fs::copy(file, copy).on("copy", file)?;
        }
        let copies = kept_in.join(submodule);
        let text = format!(
            "changes in the submodule {submodule} cannot go on the branch; copies are in {}",
            copies.display()
        );
        self.session.warn(Some(self.step), text)
    }

    fn left_out_folder(&self) -> PathBuf {
        self.session.run.dir.join("left-out").join(self.step.as_str())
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
        let kept_in = self.left_out_folder();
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
        let run = self.session.run.id().as_str();
        let direct = self.session.origin.direct_entries.as_ref().filter(|dir| dir.is_dir());
        for change in changes {
            let Some(path) = self.new_entry(change).map(Path::new) else { continue };
            let file = self.desk.root().join(&change.path);
            if path.to_string_lossy().contains(run) && direct.is_none() {
                redact_in_place(&file)?;
                continue;
            }
            let text = without_secrets(&file)?;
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
