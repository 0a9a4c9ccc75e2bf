//! Git: gix to find and read a repository, and the `git` program to change one, so that the user's
//! hooks, signing and credentials apply.

mod command;
pub mod diff;
pub mod history;
pub mod remote;
mod staging;
mod worktree;

use std::fmt;
use std::path::{Path, PathBuf};

pub use command::{Git, Output};
use serde::{Deserialize, Serialize};
pub use staging::{Staging, literal};
pub use worktree::LocalBranch;

use crate::{Env, Error, Result, ResultExt, files};

/// The full id of a commit.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Commit(String);

impl Commit {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One checkout of a repository. All its paths are real paths.
#[derive(Debug, Clone)]
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    env: Env,
    hooks: bool,
}

impl Repo {
    /// The checkout that holds `folder`, if there is one. It starts no process.
    pub fn discover(folder: &Path, env: &Env) -> Result<Option<Self>> {
        let Ok((found, _)) = gix::discover::upwards(folder) else { return Ok(None) };
        let (git_dir, Some(root)) = found.into_repository_and_work_tree_directories() else {
            return Ok(None);
        };
        let git_dir = files::real_path(&git_dir)?;
        let common_dir = match files::read_optional(&git_dir.join("commondir"))? {
            Some(relative) => files::real_path(&git_dir.join(relative.trim_end()))?,
            None => git_dir.clone(),
        };
        let root = files::real_path(&root)?;
        Ok(Some(Self { root, git_dir, common_dir, env: env.clone(), hooks: true }))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The part of `.git` that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The main checkout, if this is a linked worktree of one.
    pub fn main_checkout(&self) -> Option<&Path> {
        let linked = self.git_dir != self.common_dir && self.common_dir.ends_with(".git");
        self.common_dir.parent().filter(|_| linked)
    }

    /// The same checkout, whose commands run no hook.
    #[must_use]
    pub fn without_hooks(self) -> Self {
        Self { hooks: false, ..self }
    }

    /// Opens the object database, for reading many objects without a process for each.
    pub fn open(&self) -> Result<gix::Repository> {
        gix::open(&self.git_dir).on("open the repository at", &self.root)
    }

    /// The commit that `revision` names, if any.
    pub fn find(&self, revision: &str) -> Result<Option<Commit>> {
        let commit = format!("{revision}^{{commit}}");
        let id = self
            .git(["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])
            .optional()?;
        Ok(id.map(Commit))
    }

    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        self.find(revision)?.ok_or_else(|| {
            Error::new(format!("`{revision}` names no commit in this repository"))
                .hint("check the name; in a shallow clone, fetch it first")
        })
    }

    /// The branch that is checked out, or `None` on a detached head.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git(["symbolic-ref", "--quiet", "HEAD"]).optional()?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The remote's default branch, or else the local one with a customary name.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let remote =
            self.git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).optional()?;
        if let Some(name) =
            remote.as_ref().and_then(|name| name.strip_prefix("refs/remotes/origin/"))
        {
            return Ok(Some(name.to_owned()));
        }
        let configured = self.git(["config", "init.defaultBranch"]).optional()?;
        for name in configured.as_deref().into_iter().chain(["main", "master", "trunk"]) {
            if self.find(&format!("refs/heads/{name}"))?.is_some() {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    pub fn is_ancestor(&self, older: &Commit, newer: &Commit) -> Result<bool> {
        let answer = self.git(["merge-base", "--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(answer.optional()?.is_some())
    }
}
