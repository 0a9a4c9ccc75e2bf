//! The files that a turn may reach.

use std::path::{Path, PathBuf};

use super::Turn;
use crate::{Result, files};

impl Turn<'_> {
    /// The root of the checkout. In a monorepo the agent works below it.
    pub(super) fn worktree(&self) -> &Path {
        self.workspace.inside_run.as_ref().map_or(&self.workspace.cwd, |run| &run.worktree)
    }

    /// A path that an agent gave, unless it or a link in it leads out of the worktree or into `.git`.
    pub(super) fn path(&self, given: &Path) -> Result<PathBuf> {
        let root = self.worktree();
        match given.strip_prefix(root) {
            Ok(from_root) => files::join_within(root, from_root, root),
            Err(_) => files::join_within(&self.workspace.cwd, given, root),
        }
    }
}
