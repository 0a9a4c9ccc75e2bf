//! Detached worktrees, and commits that need none.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Commit, Repo};
use crate::{Error, Result, ResultExt, files};

impl Repo {
    /// Checks `commit` out at `path`, a real path, in place of whatever was there. It runs no hook.
    pub fn add_worktree(&self, path: &Path, commit: &Commit) -> Result<()> {
        self.remove_worktree(path)?;
        {
            let _lock = self.lock_worktrees()?;
            let add = self.git(["worktree", "add", "-q", "-f", "--detach", "--no-checkout"]);
            add.arg(path).arg(commit.as_str()).run()?;
        }
        // Outside the lock, as this is the slow part.
        Self::at_root(path, &self.env)?
            .without_hooks()
            .git(["reset", "-q", "--hard"])
            .run()
            .map(drop)
    }

    /// The checkout whose root is exactly `path`.
    pub fn at_root(path: &Path, env: &crate::Env) -> Result<Self> {
        let repo = Self::discover(path, env)?.filter(|repo| repo.root() == path);
        repo.ok_or_else(|| Error::new(format!("{} is not a worktree", path.display())))
    }

    /// Deletes a worktree and Git's record of it. A missing one is no error.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        if path.exists() {
            files::remove_dir(path)?;
            let _lock = self.lock_worktrees()?;
            // It fails if a kill came before Git had recorded the worktree.
            self.git(["worktree", "remove", "-f", "-f"]).arg(path).output()?;
        }
        Ok(())
    }

    /// The roots of all the repository's checkouts.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let _lock = self.lock_worktrees()?;
        let list = self.git(["worktree", "list", "--porcelain"]).run()?;
        Ok(list.lines().filter_map(|line| Some(line.strip_prefix("worktree ")?.into())).collect())
    }

    /// The checkout in which `branch` is checked out, if there is one.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let _lock = self.lock_worktrees()?;
        let reference = format!("refs/heads/{branch}");
        let path = self.git(["for-each-ref", "--format=%(worktreepath)", &reference]).run()?;
        Ok((!path.is_empty()).then(|| path.into()))
    }

    /// Git fails if it reads another worktree that is half made.
    fn lock_worktrees(&self) -> Result<File> {
        let path = self.common_dir().join("squad/worktrees.lock");
        let lock = files::lock_file(&path)?;
        lock.lock().on("lock", &path)?;
        Ok(lock)
    }

    pub fn signs_commits(&self) -> Result<bool> {
        let setting = self.git(["config", "--bool", "commit.gpgSign"]).optional()?;
        Ok(setting.is_some_and(|value| value == "true"))
    }

    /// Commits `tree` as the user, signed if they sign their commits. No ref moves.
    pub fn commit_tree(&self, tree: &str, parent: &Commit, message: &str) -> Result<Commit> {
        // Unlike `commit`, `commit-tree` does not read this setting.
        self.git(["commit-tree", tree, "-p", parent.as_str()])
            .args(self.signs_commits()?.then_some("-S"))
            .stdin(message)
            .commit()
    }
}
