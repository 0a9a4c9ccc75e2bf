//! Detached worktrees, and commits that need none.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Commit, Repo};
use crate::{Error, Result, ResultExt, files};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LocalBranch {
    pub tip: Commit,
    /// The tip's.
    pub parents: Vec<Commit>,
    /// Where it is checked out.
    pub checkout: Option<PathBuf>,
}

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

    /// The linked worktree that Git has recorded at `path`, whatever is there now.
    pub fn worktree_at(&self, path: &Path) -> Option<Self> {
        let records = std::fs::read_dir(self.common_dir.join("worktrees")).ok()?;
        let git_dir = records.flatten().map(|record| record.path()).find(|record| {
            let link =
                record.join(files::read(&record.join("gitdir")).unwrap_or_default().trim_end());
            link.parent().is_some_and(|root| files::real_path(root).is_ok_and(|root| root == path))
        })?;
        Some(Self { root: path.to_owned(), git_dir, ..self.clone() })
    }

    /// Puts a linked worktree's `.git` file back, if it is gone or leads to another repository.
    pub fn relink(&self) -> Result<()> {
        let found = Self::at_root(&self.root, &self.env);
        if self.git_dir == self.common_dir || found.is_ok_and(|it| it.git_dir == self.git_dir) {
            return Ok(());
        }
        // The `.git` behind a link is another checkout's.
        if files::real_path(&self.root)? != self.root {
            return Err(Error::new(format!("{} was replaced by a link", self.root.display())));
        }
        let link = self.root.join(".git");
        match link.is_dir() {
            true => files::remove_dir(&link)?,
            false => drop(std::fs::remove_file(&link)),
        }
        files::write(&link, format!("gitdir: {}\n", self.git_dir.display()))
    }

    /// Deletes a worktree and Git's record of it. A missing one is no error.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        if path.exists() {
            files::remove_dir(path)?;
            self.forget_worktree(path)?;
        }
        Ok(())
    }

    /// Deletes Git's record of a worktree whose folder is gone.
    pub fn forget_worktree(&self, path: &Path) -> Result<()> {
        let _lock = self.lock_worktrees()?;
        // It fails if a kill came before Git had recorded the worktree.
        self.git(["worktree", "remove", "-f", "-f"]).arg(path).output().map(drop)
    }

    /// The roots of all the repository's checkouts.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let _lock = self.lock_worktrees()?;
        let list = self.git(["worktree", "list", "--porcelain"]).run()?;
        Ok(list.lines().filter_map(|line| Some(line.strip_prefix("worktree ")?.into())).collect())
    }

    pub fn branch(&self, name: &str) -> Result<Option<LocalBranch>> {
        Ok(self.branches_under(&format!("refs/heads/{name}"))?.remove(name))
    }

    /// Every local branch, by name.
    pub fn branches(&self) -> Result<BTreeMap<String, LocalBranch>> {
        self.branches_under("refs/heads")
    }

    fn branches_under(&self, prefix: &str) -> Result<BTreeMap<String, LocalBranch>> {
        let _lock = self.lock_worktrees()?;
        let format =
            "--format=%(refname:lstrip=2)%00%(objectname)%00%(parent)%00%(worktreepath)%00";
        let fields = self.git(["for-each-ref", format, prefix]).fields()?;
        let branches = fields.as_chunks().0.iter().map(|[name, tip, parents, checkout]| {
            let branch = LocalBranch {
                tip: Commit(tip.clone()),
                parents: parents.split_whitespace().map(|id| Commit(id.to_owned())).collect(),
                checkout: (!checkout.is_empty()).then(|| checkout.into()),
            };
            (name.trim_start_matches('\n').to_owned(), branch)
        });
        Ok(branches.collect())
    }

    /// Git fails if it reads another worktree that is half made.
    fn lock_worktrees(&self) -> Result<File> {
        let path = self.common_dir().join("squad/worktrees.lock");
        let lock = files::lock_file(&path)?;
        lock.lock().on("lock", &path)?;
        Ok(lock)
    }

    /// Whether there is a hook of any kind for this checkout.
    pub fn has_hooks(&self) -> Result<bool> {
        let folder = self.root.join(self.git(["rev-parse", "--git-path", "hooks"]).run()?);
        let mut hooks = std::fs::read_dir(folder).into_iter().flatten().flatten();
        Ok(hooks.any(|hook| hook.path().extension().is_none()))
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
