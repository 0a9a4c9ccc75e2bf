//! An index of our own, for making trees without touching the user's.

use std::ffi::OsStr;

use tempfile::TempDir;

use super::{Git, Repo};
use crate::{Result, ResultExt, files};

pub struct Staging<'a> {
    repo: &'a Repo,
    folder: TempDir,
}

impl<'a> Staging<'a> {
    pub fn empty(repo: &'a Repo) -> Result<Self> {
        Ok(Self { repo, folder: tempfile::tempdir().context("cannot make a temporary folder")? })
    }

    /// Holds the checkout's files as they are, and `forced` even if they are ignored.
    pub fn of_files(repo: &'a Repo, forced: &[&str]) -> Result<Self> {
        let staging = Self::empty(repo)?;
        staging.copy_index().on("copy the index of", repo.root())?;
        staging.git(["add", "-A", "--sparse"]).run()?;
        for path in forced.iter().filter(|path| repo.root().join(path).exists()) {
            staging.git(["add", "-A", "--sparse", "-f", "--", &literal(path)]).run()?;
        }
        Ok(staging)
    }

    /// The real index knows which files are unchanged, which saves reading them all.
    fn copy_index(&self) -> std::io::Result<()> {
        let (index, copy) = (self.repo.git_dir().join("index"), self.folder.path().join("index"));
        let written = match std::fs::metadata(&index) {
            Err(error) if files::is_missing(&error) => return Ok(()),
            metadata => metadata?.modified()?,
        };
        std::fs::copy(index, &copy)?;
        // Git rereads files that are as new as the index, so the copy must not look newer.
        std::fs::File::options().write(true).open(copy)?.set_modified(written)
    }

    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        self.repo.git(args).env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }

    pub fn tree(&self) -> Result<String> {
        self.git(["write-tree"]).run()
    }
}

/// A path from the root as a pathspec, in which `*` and `:` mean nothing.
pub fn literal(path: &str) -> String {
    format!(":(top,literal){path}")
}
