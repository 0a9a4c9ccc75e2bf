//! Resolves the conflicts that Git leaves in a clone without the merge driver.

use super::merge;
use crate::git::Repo;
use crate::memory::entry::Document;
use crate::memory::entry::lines::{self, Shape};
use crate::memory::git_setup;
use crate::memory::load::Memory;
use crate::memory::place::Shelf;
use crate::store::transaction::Saved;
use crate::{Error, Result, Workspace, text};

const OPENING: &str = "<<<<<<<";
const CLOSING: &str = ">>>>>>>";
/// Git has one of these while it waits for a conflict to be resolved.
const WAITING: [&str; 4] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker)
        .is_some_and(|rest| rest.trim_end().is_empty() || rest.starts_with(' '))
}

fn mentions(text: &str, marker: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some()
}

/// The lines, from 1, that open a conflict or close one that never opened. One in a code block is
/// only an example.
pub fn conflict_lines(text: &str) -> Vec<usize> {
    if !mentions(text, OPENING) && !mentions(text, CLOSING) {
        return Vec::new();
    }
    let lines = lines::scan(text);
    let (mut found, mut is_open) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.shape != Shape::Code) {
        let opens = is_marker(line.text(), OPENING);
        if opens || is_marker(line.text(), CLOSING) {
            found.extend((opens || !is_open).then_some(at + 1));
            is_open = opens;
        }
    }
    found
}

/// Each log or archive that has a conflict, without it.
pub fn resolve_conflicts(workspace: &Workspace, memory: &Memory) -> Result<Vec<Document>> {
    let repo = git_setup::repo_of(workspace)?;
    let is_waiting = repo
        .as_ref()
        .is_some_and(|repo| WAITING.iter().any(|name| repo.git_dir().join(name).exists()));
    let mut resolved = Vec::new();
    for document in
        memory.documents().iter().filter(|document| document.place().shelf != Shelf::Pending)
    {
        if !is_waiting && !mentions(document.text(), OPENING) {
            continue;
        }
        let stages = match &repo {
            Some(repo) => stages(repo, &git_setup::path_in(repo, workspace, document.path()))?,
            None => Default::default(),
        };
        let Some(versions) = versions(document.text(), stages) else { continue };
        let merged = merge(&workspace.env, document.place(), versions)?;
        if let Some(title) = merged.conflicts.first() {
            let line = conflict_lines(document.text()).first().copied().unwrap_or(1);
            let message = format!("both sides reworded {:?}", text::headline(title, 80));
            return Err(Error::at(workspace.store.label(document.path()), line, message)
                .hint("choose its wording and remove the conflict markers around it, then run `squad scribe`"));
        }
        resolved.push(merged.document);
    }
    Ok(resolved)
}

/// The ancestor's, our and their version of a file that Git's index holds as unmerged.
fn stages(repo: &Repo, path: &str) -> Result<[Option<Vec<u8>>; 3]> {
    let mut stages = [None, None, None];
    for record in
        repo.git(["ls-files", "--unmerged", "-z", "--", &format!(":(literal){path}")]).fields()?
    {
        if let [_mode, blob, stage @ ("1" | "2" | "3"), ..] =
            record.split([' ', '\t']).collect::<Vec<_>>()[..]
        {
            stages[usize::from(stage.as_bytes()[0] - b'1')] =
                Some(repo.git(["cat-file", "blob", blob]).bytes()?);
        }
    }
    Ok(stages)
}

/// The three texts to merge. The sides come from the file, so that edits made since are kept.
fn versions(text: &str, stages: [Option<Vec<u8>>; 3]) -> Option<[String; 3]> {
    let is_binary = stages.iter().flatten().any(|bytes| bytes.contains(&0));
    let [base, ours, theirs] = stages.map(|bytes| Some(Saved::decode(bytes?)?.1));
    match sides(text).filter(|_| ours.is_some() || !conflict_lines(text).is_empty()) {
        Some([marked_base, ours, theirs]) => Some([base.unwrap_or(marked_base), ours, theirs]),
        // Git writes no markers into a file with a NUL in it, and leaves our side there.
        None if is_binary && ours.as_deref() == Some(text) => {
            Some([base.unwrap_or_default(), ours?, theirs?])
        }
        None => None,
    }
}

/// The ancestor (empty unless the markers give it), our side and their side. `None` unless the
/// markers are complete and in order, as anything else is a guess.
fn sides(text: &str) -> Option<[String; 3]> {
    const BASE: usize = 0;
    const OURS: usize = 1;
    const THEIRS: usize = 2;
    let mut sides = [String::new(), String::new(), String::new()];
    let (mut within, mut conflicts, mut bases) = (None, 0, 0);
    for line in text.split_inclusive('\n') {
        match within {
            None if is_marker(line, OPENING) => (within, conflicts) = (Some(OURS), conflicts + 1),
            None => sides.iter_mut().for_each(|side| side.push_str(line)),
            Some(_) if is_marker(line, OPENING) => return None,
            Some(OURS) if is_marker(line, "|||||||") => (within, bases) = (Some(BASE), bases + 1),
            Some(OURS | BASE) if line.trim_end() == "=======" => within = Some(THEIRS),
            Some(THEIRS) if is_marker(line, CLOSING) => within = None,
            Some(side) => sides[side].push_str(line),
        }
    }
    if bases < conflicts {
        sides[BASE].clear();
    }
    (conflicts > 0 && within.is_none()).then_some(sides)
}
