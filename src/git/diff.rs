//! Differences between commits, trees and the working tree.
//!
//! Wherever `head` is `None` it stands for the working tree, untracked files included. Paths are
//! from the repository's root, and the user's diff settings have no effect.

use super::{Commit, Git, Repo, Staging, literal};
use crate::{Error, Result};

/// Few enough for the command line of Windows.
const PATHS_PER_COMMAND: usize = 100;

/// The part of a diff that is about one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    /// From its `diff --git` line on.
    pub patch: String,
}

impl FileDiff {
    /// Whether Git shows none of its lines, because of its bytes or of `.gitattributes`.
    pub fn is_binary(&self) -> bool {
        self.patch.lines().next_back().is_some_and(|line| line.starts_with("Binary files "))
    }

    /// Its path, and its old one if it was renamed.
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        std::iter::once(self.path.as_str()).chain(self.renamed_from.as_deref())
    }
}

impl Repo {
    /// A unified diff.
    pub fn diff(&self, base: &str, head: Option<&str>) -> Result<String> {
        self.patch(base, &self.or_snapshot(head)?, &[])
    }

    /// Every path that differs. A rename gives both of its paths.
    pub fn changed_paths(&self, base: &str, head: Option<&str>) -> Result<Vec<String>> {
        self.compare(base, &self.or_snapshot(head)?, &["--name-only", "-z"]).fields()
    }

    /// [`Self::diff`], file by file.
    pub fn file_diffs(&self, base: &str, head: Option<&str>) -> Result<Vec<FileDiff>> {
        self.diffs_within(base, &self.or_snapshot(head)?, &[])
    }

    /// These files of `tree`, each as a diff that adds it. No other file is read.
    pub fn whole_files(&self, tree: &str, paths: &[String]) -> Result<Vec<FileDiff>> {
        let (empty, mut diffs) = (self.empty_tree()?, Vec::new());
        for some in paths.chunks(PATHS_PER_COMMAND) {
            let pathspecs: Vec<String> = some.iter().map(|path| literal(path)).collect();
            diffs.extend(self.diffs_within(&empty, tree, &pathspecs)?);
        }
        Ok(diffs)
    }

    fn patch(&self, base: &str, head: &str, pathspecs: &[String]) -> Result<String> {
        let patch = self.compare(base, head, &["-M", "-p"]).args(pathspecs).bytes()?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    fn diffs_within(&self, base: &str, head: &str, pathspecs: &[String]) -> Result<Vec<FileDiff>> {
        let listing =
            self.compare(base, head, &["-M", "--name-status", "-z"]).args(pathspecs).fields()?;
        let whole = self.patch(base, head, pathspecs)?;
        let (mut fields, mut patches) = (listing.into_iter(), patches(&whole).into_iter());
        let mut diffs = Vec::new();
        while let Some(status) = fields.next() {
            let renamed_from = status.starts_with('R').then(|| fields.next()).flatten();
            let (path, patch) = (fields.next().zip(patches.next()))
                .ok_or_else(|| Error::new("Git listed a changed file and gave no diff for it"))?;
            diffs.push(FileDiff { path, renamed_from, patch: patch.to_owned() });
        }
        Ok(diffs)
    }

    /// Stores the working tree as a Git tree and returns its id. No file, index or ref changes.
    pub fn snapshot(&self) -> Result<String> {
        Staging::of_files(self, &[])?.tree()
    }

    /// The id of the tree with no files. A diff from it shows every file whole.
    pub fn empty_tree(&self) -> Result<String> {
        self.git(["hash-object", "-t", "tree", "--stdin"]).run()
    }

    /// The id of the tree of a commit, or of a tree, if this clone has it.
    pub fn find_tree(&self, revision: &str) -> Result<Option<String>> {
        let tree = format!("{revision}^{{tree}}");
        self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &tree]).optional()
    }

    /// Every file's path in a tree.
    pub fn tree_paths(&self, tree: &str) -> Result<Vec<String>> {
        self.git(["ls-tree", "-r", "-z", "--name-only", "--end-of-options", tree]).fields()
    }

    /// The newest commit that both have in their history.
    pub fn fork_point(&self, one: &Commit, other: &Commit) -> Result<Option<Commit>> {
        Ok(self.git(["merge-base", one.as_str(), other.as_str()]).optional()?.map(Commit))
    }

    fn or_snapshot(&self, head: Option<&str>) -> Result<String> {
        head.map_or_else(|| self.snapshot(), |head| Ok(head.to_owned()))
    }

    fn compare(&self, base: &str, head: &str, options: &[&str]) -> Git {
        self.git(["diff-tree", "-r"]).args(options).args(["--end-of-options", base, head, "--"])
    }
}

/// Cuts a diff before each `diff --git` line. A file that became a link has that line twice.
fn patches(diff: &str) -> Vec<&str> {
    let (mut starts, mut header, mut at) = (Vec::new(), "", 0);
    for line in diff.split_inclusive('\n') {
        if line.starts_with("diff --git ") && line != header {
            starts.push(at);
            header = line;
        }
        at += line.len();
    }
    starts.push(diff.len());
    starts.windows(2).map(|range| &diff[range[0]..range[1]]).collect()
}
