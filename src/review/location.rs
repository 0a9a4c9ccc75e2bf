//! Where a finding is, and whether that place exists.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Serialize, Serializer};

use crate::git::Repo;
use crate::team::markdown;
use crate::{Result, text};

const MAX_CHARS: usize = 500;

static FORM: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"(?::|#L|,? \(?lines? )(?<first>[0-9]+)(?: ?[-–] ?L?(?<last>[0-9]+))?.*";
    Regex::new(&format!(r"^(?<path>.+?)(?:{lines}|(?:#|::)(?<symbol>.+)|(?:, | \().*)?$"))
        .expect("the pattern is tested")
});

/// `path`, `path:12`, `path:12-20` or `path#symbol`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub path: String,
    /// The first and the last, counted from 1.
    pub lines: Option<(usize, usize)>,
    pub symbol: Option<String>,
}

impl Location {
    /// The first place that `written` names. Words such as `unverified` name none.
    pub fn parse(written: &str) -> Option<Self> {
        let written = text::headline(written, MAX_CHARS).replace(['`', '*', '"'], "");
        let parts = FORM.captures(written.trim())?;
        let path = parts["path"].trim().replace('\\', "/");
        let words = markdown::words(&path);
        if matches!(words.as_str(), "" | "unverified" | "global" | "n a" | "none")
            || matches!(path.split_once(' '), Some(("line" | "lines", _)))
        {
            return None;
        }
        let number =
            |name| parts.name(name)?.as_str().parse::<usize>().ok().filter(|line| *line > 0);
        Some(Self {
            path: path.trim_start_matches("./").to_owned(),
            lines: number("first").map(|first| (first, number("last").unwrap_or(0).max(first))),
            symbol: parts.name("symbol").map(|symbol| symbol.as_str().trim().to_owned()),
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        match (self.lines, &self.symbol) {
            (Some((first, last)), _) if first == last => write!(f, ":{first}"),
            (Some((first, last)), _) => write!(f, ":{first}-{last}"),
            (None, Some(symbol)) => write!(f, "#{symbol}"),
            (None, None) => Ok(()),
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The files that were reviewed.
pub struct Files<'a> {
    repo: &'a Repo,
    tree: &'a str,
    paths: BTreeSet<String>,
    /// The files that the review was about, which win where a name is ambiguous.
    subjects: BTreeSet<String>,
    texts: HashMap<String, String>,
}

impl<'a> Files<'a> {
    pub fn of(repo: &'a Repo, tree: &'a str) -> Result<Self> {
        let paths = repo.tree_paths(tree)?.into_iter().collect();
        Ok(Self { repo, tree, paths, subjects: BTreeSet::new(), texts: HashMap::new() })
    }

    /// Adds a file under review. The tree may lack it, if it was deleted or lies elsewhere.
    pub fn add_subject(&mut self, path: &str, text: Option<&str>) {
        self.paths.insert(path.to_owned());
        self.subjects.insert(path.to_owned());
        self.texts.extend(text.map(|text| (path.to_owned(), text.to_owned())));
    }

    /// The one file that `written` can mean. Models also write a bare name, a path from a subfolder,
    /// a diff's `b/` and the full path in their own worktree.
    pub fn path(&self, written: &str) -> Option<&String> {
        let ending = format!("/{written}");
        let is_rooted = ["/", "a/", "b/"].iter().any(|start| written.starts_with(start))
            || written.contains(":/");
        let mut tails =
            written.match_indices('/').map(|(at, _)| &written[at + 1..]).filter(|_| is_rooted);
        (self.paths.get(written))
            .or_else(|| only(&self.subjects, &ending))
            .or_else(|| only(&self.paths, &ending))
            .or_else(|| tails.find_map(|tail| self.paths.get(tail)))
    }

    /// As much of `claimed` as is true: all of it, only its file, or nothing.
    pub fn check(&mut self, claimed: &Location) -> Option<Location> {
        let path = self.path(&claimed.path)?.clone();
        let text = self.texts.entry(path.clone()).or_insert_with(|| {
            // A deleted file or a submodule has no lines.
            let blob =
                self.repo.git(["cat-file", "blob", &format!("{}:{path}", self.tree)]).bytes();
            text::decode(&blob.unwrap_or_default()).into_owned()
        });
        let length = text.lines().count();
        let lines = claimed.lines.filter(|(first, _)| *first <= length);
        let symbol = claimed.symbol.clone().filter(|symbol| {
            let text = text.to_lowercase();
            markdown::words(symbol).split(' ').all(|word| text.contains(word))
        });
        Some(Location { path, lines: lines.map(|(first, last)| (first, last.min(length))), symbol })
    }
}

fn only<'a>(paths: &'a BTreeSet<String>, ending: &str) -> Option<&'a String> {
    let mut found = paths.iter().filter(|path| path.ends_with(ending));
    found.next().filter(|_| found.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_are_read_as_models_write_them() {
        for (written, expected) in [
            ("src/a.rs", "src/a.rs"),
            ("./my dir/a.rs:12:5", "my dir/a.rs:12"),
            ("`src/a.rs:165–176` (`parse`)", "src/a.rs:165-176"),
            ("`src/a.rs`, lines 4-9", "src/a.rs:4-9"),
            ("`src/a.rs` (369 lines)", "src/a.rs"),
            ("src\\a.rs#L3-L4", "src/a.rs:3-4"),
            ("a.py:640, 680, b.py:3", "a.py:640"),
            ("a.py, b.py:3", "a.py"),
            ("pkg/__init__.py#Store::open", "pkg/__init__.py#Store::open"),
            ("a.rs:9-2", "a.rs:9"),
            ("a.rs:99999999999999999999999", "a.rs"),
        ] {
            assert_eq!(Location::parse(written).unwrap().to_string(), expected, "{written}");
        }
        for written in ["", "-", "N/A", "Unverified", "global", "none", "lines 168-171"] {
            assert_eq!(Location::parse(written), None, "{written}");
        }
    }
}
