//! What a review is about: a diff or documents, as they stand at one moment.

use std::path::Path;

use globset::{Glob, GlobSet, GlobSetBuilder};

use super::{FOLDER, Request};
use crate::git::diff::FileDiff;
use crate::git::{Commit, Repo};
use crate::{Error, Result, Workspace, files, text};

/// The files as the reviewer sees them.
#[derive(Debug)]
pub struct Snapshot {
    /// A repository may have no commit yet.
    pub commit: Option<Commit>,
    pub tree: String,
    /// Whether `commit` was named, and is not just the checkout's.
    pub is_named: bool,
    /// Whether `tree` has changes that `commit` lacks.
    pub is_uncommitted: bool,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// `None` when files are reviewed whole.
    pub base: Option<Commit>,
    pub files: Vec<FileDiff>,
    /// Changed, and not shown to a reviewer: lock files, binary files, the team's memory and the like.
    pub left_out: Vec<String>,
}

#[derive(Debug)]
pub struct Document {
    /// From the repository's root, or absolute if it lies elsewhere.
    pub path: String,
    pub text: String,
}

impl Snapshot {
    /// The end of a range in `diff`, or else the working tree.
    pub fn take(workspace: &Workspace, diff: Option<&str>) -> Result<Self> {
        let repo = workspace.repo()?;
        if let Some((_, Some(head))) = diff.map(range) {
            let commit = repo.resolve(head)?;
            return Ok(Self {
                tree: commit.to_string(),
                commit: Some(commit),
                is_named: true,
                is_uncommitted: false,
            });
        }
        let (commit, tree) = (repo.find("HEAD")?, repo.snapshot()?);
        let is_uncommitted = match &commit {
            Some(commit) => {
                let records = records_folder(workspace);
                let changed = repo.changed_paths(commit.as_str(), Some(&tree))?;
                changed.iter().any(|path| !path.starts_with(&records))
            }
            None => true,
        };
        Ok(Self { commit, tree, is_named: false, is_uncommitted })
    }
}

impl Changes {
    pub fn find(
        workspace: &Workspace,
        request: &Request,
        snapshot: &Snapshot,
        exclude: &[String],
    ) -> Result<Self> {
        let repo = workspace.repo()?;
        let base = base(repo, request, snapshot)?;
        let records = records_folder(workspace);
        let wanted = wanted(workspace, &request.files)?;
        let is_wanted = |path: &str| {
            !path.starts_with(&records) && (wanted.is_empty() || wanted.is_match(path))
        };
        let mut paths = Vec::new();
        let mut files = match &base {
            Some(base) => repo.file_diffs(base.as_str(), Some(&snapshot.tree))?,
            None => Vec::new(),
        };
        if base.is_none() || !request.files.is_empty() {
            paths = repo.tree_paths(&snapshot.tree)?;
        }
        let deleted = files.iter().flat_map(FileDiff::paths);
        check_matches(workspace, &request.files, paths.iter().map(String::as_str).chain(deleted))?;
        files.retain(|file| file.paths().any(is_wanted));
        if base.is_none() {
            paths.retain(|path| is_wanted(path));
            files = repo.whole_files(&snapshot.tree, &paths)?;
        }
        let excluded = exclusions(workspace, exclude)?;
        let unseen = files.iter().filter(|file| excluded.is_match(&file.path) || file.is_binary());
        let left_out: Vec<String> = unseen.map(|file| file.path.clone()).collect();
        // That a binary file changed is worth a reviewer's knowing.
        files.retain(|file| !excluded.is_match(&file.path));
        if files.iter().all(FileDiff::is_binary) {
            let cause = match &base {
                _ if !left_out.is_empty() => {
                    format!("a review leaves out {}", text::clip(&left_out.join(", "), 200))
                }
                _ if !request.files.is_empty() => {
                    format!("nothing has changed in {}", request.files.join(", "))
                }
                Some(base) => format!("no file differs from {}", base.short()),
                None => "the repository has no files".into(),
            };
            return Err(Error::new(format!("there is nothing to review: {cause}")).hint(
                "--diff HEAD~1 reviews the last commit, and --files GLOB reviews whole files",
            ));
        }
        Ok(Self { base, files, left_out })
    }
}

/// Where the reviewed work left `--diff`, or else the default branch. Later work there is no part of it.
fn base(repo: &Repo, request: &Request, snapshot: &Snapshot) -> Result<Option<Commit>> {
    match (&request.diff, &snapshot.commit) {
        (Some(diff), Some(head)) => {
            let name = range(diff).0;
            let fork = repo.fork_point(&repo.resolve(name)?, head)?;
            fork.map(Some).ok_or_else(|| unrelated(name))
        }
        (Some(diff), None) => repo.resolve(range(diff).0).map(Some),
        (None, Some(head)) if request.files.is_empty() => default_base(repo, head).map(Some),
        (None, _) => Ok(None),
    }
}

/// Where `head` left the default branch. That may lag here or on the remote, so the later counts.
fn default_base(repo: &Repo, head: &Commit) -> Result<Commit> {
    let Some(name) = repo.default_branch()? else { return Ok(head.clone()) };
    let tips = [repo.find(&name)?, repo.find(&format!("origin/{name}"))?];
    let mut latest: Option<Commit> = None;
    for tip in tips.iter().flatten() {
        latest = match (latest, repo.fork_point(tip, head)?) {
            (Some(local), Some(remote)) if repo.is_ancestor(&local, &remote)? => Some(remote),
            (local, remote) => local.or(remote),
        };
    }
    latest.ok_or_else(|| unrelated(&name))
}

/// A plain diff of the two would show the other's work, undone, as part of the change.
fn unrelated(name: &str) -> Error {
    Error::new(format!("this clone has no commit that the work shares with `{name}`"))
        .hint("in a shallow clone, run `git fetch --unshallow`; --files GLOB reviews whole files")
}

/// The files that no reviewer is shown: the template's patterns, and the team's Markdown.
pub fn exclusions(workspace: &Workspace, patterns: &[String]) -> Result<GlobSet> {
    let team = globset::escape(&from_root(workspace, workspace.project_store().dir()));
    let patterns = patterns.iter().flat_map(|pattern| [pattern.clone(), format!("**/{pattern}")]);
    globs(patterns.chain([format!("{team}/*.md")]))
}

/// Fails for one of `--files` that names none of `paths`, which would else pass unreviewed.
fn check_matches<'a>(
    workspace: &Workspace,
    typed: &[String],
    paths: impl Iterator<Item = &'a str> + Clone,
) -> Result<()> {
    for one in typed {
        let glob = wanted(workspace, std::slice::from_ref(one))?;
        if !paths.clone().any(|path| glob.is_match(path)) {
            return Err(Error::new(format!("--files {one} matches no file"))
                .hint("a review covers the repository's files that Git does not ignore"));
        }
    }
    Ok(())
}

/// The two ends of `A..B` or `A...B`, or a single revision.
fn range(diff: &str) -> (&str, Option<&str>) {
    fn or_head(end: &str) -> &str {
        if end.is_empty() { "HEAD" } else { end }
    }
    match diff.split_once("..") {
        Some((from, to)) => (or_head(from), Some(or_head(to.trim_start_matches('.')))),
        None => (diff, None),
    }
}

/// Each of `--files` is a glob, a file or a folder, from the working folder.
fn wanted(workspace: &Workspace, typed: &[String]) -> Result<GlobSet> {
    let root = workspace.repo()?.root();
    let from_root = |path: &Path| {
        let inside = files::slashed(path.strip_prefix(root).ok()?);
        Some(globset::escape(&inside))
    };
    let join =
        |folder: &str, rest: &str| format!("{folder}/{rest}").trim_start_matches('/').to_owned();
    let here = from_root(&workspace.cwd).unwrap_or_default();
    globs(typed.iter().flat_map(|typed| {
        match files::real_path(&workspace.cwd.join(typed)).ok().and_then(|path| from_root(&path)) {
            Some(path) => vec![join(&path, "**"), path],
            None => vec![join(&here, typed.trim_start_matches("./"))],
        }
    }))
}

/// As in Git's pathspecs, `*` also matches `/`.
fn globs(patterns: impl Iterator<Item = String>) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(&pattern).map_err(Error::new)?);
    }
    set.build().map_err(Error::new)
}

impl Document {
    pub fn read(workspace: &Workspace, typed: &str) -> Result<Self> {
        let path = files::real_path(&workspace.cwd.join(typed))?;
        let text = text::unix_lines(&files::read(&path)?).into_owned();
        if text.trim().is_empty() || text.contains('\0') {
            return Err(Error::new(format!("{typed} holds no text to review"))
                .hint("give a Markdown or plain text file"));
        }
        Ok(Self { path: from_root(workspace, &path), text })
    }
}

pub fn from_root(workspace: &Workspace, path: &Path) -> String {
    let inside = workspace.repo.as_ref().and_then(|repo| path.strip_prefix(repo.root()).ok());
    files::slashed(inside.unwrap_or(path))
}

/// The start of the path of every record. Writing one is no change to the work.
pub fn records_folder(workspace: &Workspace) -> String {
    format!("{}/{FOLDER}/", from_root(workspace, workspace.project_store().dir()))
}
