//! Finds the files that decisions cite and the project no longer has.

use rustc_hash::FxHashSet;

use super::{Finding, Rule};
use crate::memory::entry::Entry;
use crate::memory::entry::lines::{self, Shape};
use crate::memory::load::Memory;
use crate::memory::place::Shelf;
use crate::{Result, Workspace};

/// Outside code spans, `Node.js/Express.js` looks like a path. These folders are beyond doubt.
const USUAL_FOLDERS: [&str; 8] =
    ["app", "docs", "lib", "packages", "scripts", "src", "test", "tests"];

pub fn stale(workspace: &Workspace, memory: &Memory) -> Result<Vec<Finding>> {
    let Some(repo) = &workspace.repo else { return Ok(Vec::new()) };
    let is_current = |entry: &Entry<'_>| {
        !entry.is_superseded() && (entry.place().shelf != Shelf::Archive || entry.is_pinned())
    };
    let cited: Vec<_> = memory
        .decisions()
        .filter(is_current)
        .flat_map(|entry| cited_by(entry, workspace))
        .collect();
    if cited.is_empty() {
        return Ok(Vec::new());
    }
    let files =
        repo.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).fields()?;
    let deleted: FxHashSet<String> =
        repo.git(["ls-files", "-z", "--deleted"]).fields()?.into_iter().collect();
    // People leave out the leading folders of a path.
    let present = files.iter().filter(|file| !deleted.contains(*file));
    let tails: FxHashSet<&str> = present
        .flat_map(|file| {
            file.match_indices('/').map(|(at, _)| &file[at + 1..]).chain([file.as_str()])
        })
        .collect();
    let exists = |path: &str| {
        tails.contains(path) || workspace.store.project_path(path).is_ok_and(|file| file.exists())
    };
    let gone = cited.into_iter().filter(|(_, _, path)| !exists(path));
    let finding = |(entry, line, path): (Entry<'_>, usize, &str)| {
        let message =
            format!("decision {} cites {path}, which the project does not have", entry.id());
        Finding::new(Rule::StaleCitation, entry.path(), line, message)
    };
    Ok(gone.map(finding).collect())
}

/// Each path that the entry names outside code blocks, once, with its line.
fn cited_by<'a>(entry: Entry<'a>, workspace: &Workspace) -> Vec<(Entry<'a>, usize, &'a str)> {
    let mut seen = FxHashSet::default();
    let mut cited = Vec::new();
    for (at, line) in
        lines::scan(entry.text()).iter().enumerate().filter(|(_, line)| line.shape != Shape::Code)
    {
        for (part, text) in line.raw.split('`').enumerate() {
            let is_in_code = part % 2 == 1;
            let is_a_folder = |name: &str| {
                USUAL_FOLDERS.contains(&name)
                    || workspace.store.project_path(name).is_ok_and(|folder| folder.is_dir())
            };
            let paths = text.split([' ', '\t', '(', ')', ',', '"', '\'', '|']).filter_map(as_path);
            let sure =
                paths.filter(|path| is_in_code || path.split('/').next().is_some_and(is_a_folder));
            cited.extend(
                sure.filter(|path| seen.insert(*path)).map(|path| (entry, entry.line() + at, path)),
            );
        }
    }
    cited
}

/// `src/pay.rs` in `./src/pay.rs:12.`, and nothing in a URL, a pattern or a file of the team.
fn as_path(word: &str) -> Option<&str> {
    let word = word.trim().trim_start_matches("./").trim_end_matches(['.', ';']);
    let path = word.split([':', '#']).next()?;
    let ((top, _), (_, extension)) = (path.split_once('/')?, path.rsplit_once('.')?);
    let is_host =
        [".com", ".org", ".io", ".net", ".dev"].iter().any(|ending| top.ends_with(ending));
    let is_elsewhere =
        matches!(top, "" | ".squad" | ".ai-team" | ".git" | "node_modules" | "dist" | "target");
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || matches!(c, '/' | '.' | '-' | '_'))
        && !path.contains("..");
    let is_file = (1..=6).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_lowercase())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_plain && is_file && !is_host && !is_elsewhere).then_some(path)
}
