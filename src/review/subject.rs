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
    /// Changed, and not for a reviewer: lock files, the team's memory and the like.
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
        let from = base.as_ref().map_or_else(|| repo.empty_tree(), |base| Ok(base.to_string()))?;
        let mut files = repo.file_diffs(&from, Some(&snapshot.tree))?;
        let records = records_folder(workspace);
        files.retain(|file| !file.path.starts_with(&records));
        if !request.files.is_empty() {
            let wanted = wanted(workspace, &request.files)?;
            files.retain(|file| file.paths().any(|path| wanted.is_match(path)));
        }
        let team = globset::escape(records.trim_end_matches(&format!("{FOLDER}/")));
        let patterns =
            exclude.iter().flat_map(|pattern| [pattern.clone(), format!("**/{pattern}")]);
        let excluded = globs(patterns.chain([format!("{team}*.md")]))?;
        let (left_out, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| excluded.is_match(&file.path));
        let left_out: Vec<String> = left_out.into_iter().map(|file| file.path).collect();
        if files.is_empty() {
            let cause = match &base {
                _ if !left_out.is_empty() => {
                    format!("the template leaves out {}", text::clip(&left_out.join(", "), 200))
                }
                _ if !request.files.is_empty() => {
                    format!("{} matches nothing", request.files.join(", "))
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
    let other = match (&request.diff, &snapshot.commit) {
        (Some(diff), _) => repo.resolve(range(diff).0)?,
        (None, Some(head)) if request.files.is_empty() => {
            let default = repo.default_branch()?.unwrap_or_else(|| "HEAD".into());
            let local = repo.find(&default)?;
            local.or(repo.find(&format!("origin/{default}"))?).unwrap_or_else(|| head.clone())
        }
        (None, _) => return Ok(None),
    };
    let fork = snapshot.commit.as_ref().map(|head| repo.fork_point(&other, head)).transpose()?;
    Ok(Some(fork.flatten().unwrap_or(other)))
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
