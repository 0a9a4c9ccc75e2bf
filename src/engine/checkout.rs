//! Commits for a run's own bookkeeping, made without touching a checkout's files or its index.

use crate::Result;
use crate::git::{Commit, Repo, Staging};

/// A commit of the checkout's files on top of `parent` or `HEAD`. It is that commit if they match.
pub(super) fn snapshot(repo: &Repo, parent: Option<&Commit>, forced: &[&str]) -> Result<Commit> {
    let tree = Staging::of_files(repo, forced)?.tree()?;
    let parent = parent.cloned().map_or_else(|| repo.find("HEAD"), |parent| Ok(Some(parent)))?;
    match parent {
        Some(parent) if tree_of(repo, &parent)? == tree => Ok(parent),
        parent => record(repo, &tree, parent.as_ref(), "Uncommitted changes"),
    }
}

/// A commit for our own bookkeeping. It needs no identity or signature from the user.
pub(super) fn record(
    repo: &Repo,
    tree: &str,
    parent: Option<&Commit>,
    message: &str,
) -> Result<Commit> {
    let parent = parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]);
    let mut commit = repo.git(["commit-tree", tree, "-m", message]).args(parent);
    for role in ["AUTHOR", "COMMITTER"] {
        commit =
            commit.env(&format!("GIT_{role}_NAME"), "squad").env(&format!("GIT_{role}_EMAIL"), "");
    }
    commit.commit()
}

fn tree_of(repo: &Repo, commit: &Commit) -> Result<String> {
    repo.git(["rev-parse", &format!("{commit}^{{tree}}")]).run()
}
