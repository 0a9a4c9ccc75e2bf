//! Reading a checkout's state, and making commits, without touching its files or its index.

use crate::git::{Commit, Repo, Staging};
use crate::{Result, Workspace, text};

/// What a run from `HEAD` would not see. The team's files do not count: they are read from here.
#[derive(Debug, Default)]
pub struct Uncommitted {
    changed: Vec<String>,
    untracked: Vec<String>,
}

impl Uncommitted {
    pub fn find(ws: &Workspace) -> Result<Self> {
        let repo = ws.repo()?;
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-unormal",
            "--ignore-submodules=untracked",
        ];
        let mut found = Self::default();
        for line in repo.git(status).fields()? {
            let (code, path) = line.split_at_checked(3).unwrap_or_default();
            // `init` edits these two.
            let is_ours = [".gitattributes", ".gitignore"].iter().any(|name| path.ends_with(name));
            if !is_ours && !repo.root().join(path).starts_with(ws.store.dir()) {
                let list = if code == "?? " { &mut found.untracked } else { &mut found.changed };
                list.push(path.to_owned());
            }
        }
        Ok(found)
    }

    pub fn describe_changed(&self) -> Option<String> {
        (!self.changed.is_empty())
            .then(|| format!("there are uncommitted changes to {}", some_of(&self.changed)))
    }

    pub fn describe_untracked(&self) -> Option<String> {
        let names = some_of(&self.untracked);
        (!self.untracked.is_empty())
            .then(|| format!("agents will not see these untracked files: {names}"))
    }
}

/// The first few names, and how many more there are.
pub(super) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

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

/// Writes subjects as the repository does, since a hook may insist on it.
#[derive(Clone, Copy)]
pub(super) struct SubjectStyle {
    conventional: bool,
}

impl SubjectStyle {
    pub fn of(repo: &Repo, commit: &Commit) -> Result<Self> {
        let subjects = repo
            .git([
                "log",
                "-5",
                "--no-merges",
                "--no-show-signature",
                "--format=%s",
                commit.as_str(),
            ])
            .run()?;
        let is_conventional = |subject: &&str| {
            let kind = subject.split_once(": ").and_then(|(head, _)| head.split(['(', '!']).next());
            kind.is_some_and(|kind| {
                ["feat", "fix", "chore", "docs", "refactor", "test", "ci", "build"].contains(&kind)
            })
        };
        Ok(Self {
            conventional: subjects.lines().filter(is_conventional).count() * 2
                > subjects.lines().count(),
        })
    }

    pub fn subject(self, about: &str) -> String {
        let line = text::headline(about, 64);
        let mut letters = line.trim_start_matches(['#', ' ']).trim_end_matches('.').chars();
        match letters.next() {
            Some(first) if self.conventional => {
                format!("chore: {}{}", first.to_lowercase(), letters.as_str())
            }
            Some(first) => format!("{first}{}", letters.as_str()),
            None => self.subject("Work by the team"),
        }
    }
}
