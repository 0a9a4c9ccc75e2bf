//! The team's folder. Paths are relative to it, with `/` between their parts, and none can lead
//! outside the repository.
//!
//! Reading and adding a new file take no lock and write nothing under `.git`. Every other change
//! goes through a transaction.

pub mod transaction;

use std::path::{Path, PathBuf};

use crate::{Error, Result, ResultExt, files, secrets};

/// The name of every folder that holds pending entries.
pub const INBOX: &str = "inbox";

#[derive(Debug, Clone)]
pub struct Store {
    dir: PathBuf,
    project: PathBuf,
    boundary: PathBuf,
    state_dir: PathBuf,
    worktree_dir: Option<PathBuf>,
}

/// A file or folder in a listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    /// Relative to the team's folder.
    pub path: String,
    pub is_dir: bool,
}

impl Item {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    pub fn is_markdown(&self) -> bool {
        let extension = Path::new(&self.path).extension();
        !self.is_dir && extension.is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    }
}

impl Store {
    /// `dir` need not exist yet. `project` is the folder that the team works on, and links may lead
    /// anywhere within `boundary`. All are real paths.
    pub fn new(dir: PathBuf, project: PathBuf, boundary: PathBuf, state_dir: PathBuf) -> Self {
        Self { dir, project, boundary, state_dir, worktree_dir: None }
    }

    /// The view from a step of a run: new files go to the team folder in the step's worktree, and
    /// the entries that are pending there are read along with the run's team.
    #[must_use]
    pub fn adding_to(self, worktree_dir: PathBuf) -> Self {
        Self { worktree_dir: Some(worktree_dir), ..self }
    }

    /// The team's folder, usually `.squad`.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The folder that the team works on: the repository's root, or a part of a monorepo.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// This folder's locks, journals and caches. It may not exist, or be read-only.
    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    /// Whether this is a run's copy of the team, which takes new files and no other change.
    pub fn is_snapshot(&self) -> bool {
        self.worktree_dir.is_some()
    }

    pub fn has_team(&self) -> bool {
        self.dir.join("team.md").is_file()
    }

    /// A file's name for a message: `.squad/team.md`.
    pub fn label(&self, path: &str) -> String {
        format!("{}/{path}", self.dir.file_name().unwrap_or_default().to_string_lossy())
    }

    /// Where a file is on disk, or would be.
    pub fn path(&self, path: &str) -> Result<PathBuf> {
        let ours = files::join_within(&self.dir, path, &self.boundary)?;
        match self.pending_path(path)? {
            Some(pending) if pending.exists() => Ok(pending),
            _ => Ok(ours),
        }
    }

    /// Where a file of the project is, such as `.github/skills`.
    pub fn project_path(&self, path: &str) -> Result<PathBuf> {
        let inside = self.project.starts_with(&self.boundary);
        files::join_within(&self.project, path, if inside { &self.boundary } else { &self.project })
    }

    fn pending_path(&self, path: &str) -> Result<Option<PathBuf>> {
        let worktree =
            self.worktree_dir.as_ref().filter(|_| path.split('/').any(|part| part == INBOX));
        worktree.map(|dir| files::join_within(dir, path, dir)).transpose()
    }

    /// A file's text, or `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        files::read_optional(&self.path(path)?)
    }

    pub fn read_bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        files::read_bytes(&self.path(path)?)
    }

    /// What a folder holds, by name, without dot-files. A missing folder is empty.
    pub fn list(&self, folder: &str) -> Result<Vec<Item>> {
        let ours = files::join_within(&self.dir, folder, &self.boundary)?;
        let mut items = Vec::new();
        for dir in std::iter::once(ours).chain(self.pending_path(folder)?) {
            let listing = match std::fs::read_dir(&dir) {
                Err(error) if files::is_missing(&error) => continue,
                listing => listing.on("list", &dir)?,
            };
            for entry in listing {
                let entry = entry.on("list", &dir)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let kind = entry.file_type().on("list", &dir)?;
                if !name.starts_with('.') {
                    let path = if folder.is_empty() { name } else { format!("{folder}/{name}") };
                    let is_dir = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
                    items.push(Item { path, is_dir });
                }
            }
        }
        items.sort();
        items.dedup();
        Ok(items)
    }

    /// Every file under a folder, by path. It does not enter links to folders, which can loop.
    pub fn walk(&self, folder: &str) -> Result<Vec<Item>> {
        let mut found = Vec::new();
        for item in self.list(folder)? {
            if !item.is_dir {
                found.push(item);
            } else if !self.dir.join(&item.path).is_symlink() {
                found.extend(self.walk(&item.path)?);
            }
        }
        Ok(found)
    }

    /// Adds one new file, with secrets redacted. Returns false, and changes nothing, if it exists.
    pub fn create(&self, path: &str, text: &str) -> Result<bool> {
        let target = match &self.worktree_dir {
            Some(dir) => files::join_within(dir, path, dir)?,
            None => self.path(path)?,
        };
        files::create(&target, secrets::redact(text).as_bytes())
    }

    /// Like [`Self::create`], for a name that should be unique.
    pub fn add(&self, path: &str, text: &str) -> Result<()> {
        match self.create(path, text)? {
            true => Ok(()),
            false => Err(Error::new(format!("{} exists already", self.label(path)))),
        }
    }
}

#[cfg(test)]
impl Store {
    /// A team folder that holds `files`, and lasts as long as the returned guard.
    pub(crate) fn sample(files: &[(&str, &str)]) -> (tempfile::TempDir, Self) {
        let folder = tempfile::tempdir().unwrap();
        let root = files::real_path(folder.path()).unwrap();
        let store = Self::new(root.join(".squad"), root.clone(), root.clone(), root.join("state"));
        for (path, text) in files {
            files::write(&store.dir.join(path), text).unwrap();
        }
        (folder, store)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_reads_both_inboxes_and_adds_only_to_its_own() {
        let (folder, team) =
            Store::sample(&[("decisions/inbox/a.md", "old"), ("team.md", "roster")]);
        let step = team.clone().adding_to(folder.path().join("worktree"));
        step.add("decisions/inbox/b.md", "new").unwrap();
        step.add("team.md", "an agent's roster").unwrap();

        assert_eq!(step.list("decisions/inbox").unwrap().len(), 2);
        assert_eq!(step.read("decisions/inbox/b.md").unwrap().unwrap(), "new");
        assert_eq!(step.read("team.md").unwrap().unwrap(), "roster");
        assert_eq!(team.list("decisions/inbox").unwrap().len(), 1);
    }
}
