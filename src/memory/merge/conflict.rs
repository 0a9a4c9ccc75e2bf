//! Resolves the conflicts that Git leaves in a clone without the merge driver.

use super::merge;
use crate::git::{self, Repo};
use crate::memory::entry::lines::{self, Shape};
use crate::memory::entry::{self, Document};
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

/// What became of the logs and archives that had a conflict.
#[derive(Default)]
pub struct Resolution {
    /// Each without its conflict, or with markers around nothing but the lines in dispute.
    pub files: Vec<Document>,
    /// The first conflict that only a person can resolve.
    pub dispute: Option<Error>,
}

pub fn resolve_conflicts(workspace: &Workspace, memory: &Memory) -> Result<Resolution> {
    let repo = git_setup::repo_of(workspace)?;
    let is_waiting = repo
        .as_ref()
        .is_some_and(|repo| WAITING.iter().any(|name| repo.git_dir().join(name).exists()));
    let suspects = memory.documents().iter().filter(|file| {
        file.place().shelf != Shelf::Pending && (is_waiting || mentions(file.text(), OPENING))
    });
    let mut resolution = Resolution::default();
    for file in suspects {
        let unmerged = match &repo {
            Some(repo) => Unmerged::read(repo, &git_setup::path_in(repo, workspace, file.path()))?,
            None => Unmerged::default(),
        };
        let Some(versions) = unmerged.versions(file.text()) else { continue };
        let merged = merge(&workspace.env, file.place(), versions)?;
        if let Some(title) = merged.conflicts.first().filter(|_| resolution.dispute.is_none()) {
            let line = conflict_lines(merged.document.text()).first().copied().unwrap_or(1);
            let message = format!("both sides reworded {:?}", text::headline(title, 80));
            let hint =
                "choose its wording and remove the markers around it, then run `squad scribe`";
            resolution.dispute =
                Some(Error::at(workspace.store.label(file.path()), line, message).hint(hint));
        }
        resolution.files.push(merged.document);
    }
    Ok(resolution)
}

/// What Git has of a file that it could not merge.
#[derive(Default)]
struct Unmerged {
    base: Option<String>,
    ours: Option<String>,
    theirs: Option<String>,
    /// What it wrote to the working tree. Old versions of Git keep no record of that.
    written: Option<String>,
}

impl Unmerged {
    fn read(repo: &Repo, path: &str) -> Result<Self> {
        let text_of = |blob: &str| -> Result<Option<String>> {
            let bytes = repo.git(["cat-file", "blob", blob]).bytes()?;
            Ok(Saved::decode(bytes).map(|(_, text)| text))
        };
        let mut unmerged = Self::default();
        for record in
            repo.git(["ls-files", "--unmerged", "-z", "--", &git::literal(path)]).fields()?
        {
            match record.split([' ', '\t']).collect::<Vec<_>>()[..] {
                [_mode, blob, "1", ..] => unmerged.base = text_of(blob)?,
                [_mode, blob, "2", ..] => unmerged.ours = text_of(blob)?,
                [_mode, blob, "3", ..] => unmerged.theirs = text_of(blob)?,
                _ => {}
            }
        }
        if unmerged.ours.is_some() {
            let written = format!("AUTO_MERGE:{path}");
            let blob = repo.git(["rev-parse", "--quiet", "--verify", &written]).optional()?;
            unmerged.written = blob.map(|blob| text_of(&blob)).transpose()?.flatten();
        }
        Ok(unmerged)
    }

    /// The three texts to merge, given what the file holds `now`.
    ///
    /// Between its markers Git has merged by line, which can put one entry's heading over another's
    /// body. So the sides come from the file only where somebody has edited it since.
    fn versions(self, now: &str) -> Option<[String; 3]> {
        let Self { base, ours, theirs, written } = self;
        // Git writes no markers into a file with a NUL in it, and leaves our side there.
        let is_binary =
            [&base, &ours, &theirs].into_iter().flatten().any(|text| text.contains('\0'));
        let written = written.as_deref().or(ours.as_deref().filter(|_| is_binary));
        let is_untouched =
            written.is_some_and(|text| text::unix_lines(text) == text::unix_lines(now));
        match (ours, theirs) {
            (Some(ours), Some(theirs)) if is_untouched => {
                // The checkout may have CRLF where Git has LF.
                let gained_crlf = !ours.contains("\r\n") && entry::line_end(now) == "\r\n";
                Some([base.unwrap_or_default(), ours, theirs].map(|side| match gained_crlf {
                    true => text::unix_lines(&side).replace('\n', "\r\n"),
                    false => side,
                }))
            }
            (None, _) if conflict_lines(now).is_empty() => None,
            _ => sides(now).map(|[marked, ours, theirs]| [base.unwrap_or(marked), ours, theirs]),
        }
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
