//! Merges two versions of a log, entry by entry.
//!
//! Git's `union` works on lines, so it fuses entries that end alike and brings back one that a
//! branch archived. Here each block is paired with its other versions and is kept, dropped or
//! merged whole. Only an entry that both sides reworded can conflict.

mod conflict;
pub(super) mod pairing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

pub(super) use conflict::{Resolution, conflict_lines, resolve_conflicts};
use pairing::{Version, pair};

use super::entry::marks::Marks;
use super::entry::{self, Document, Kind, Piece};
use super::place::{DECISIONS, Place};
use crate::git::Git;
use crate::store::transaction::Saved;
use crate::{Env, Error, Result, ResultExt, files};

/// A noncharacter, which no text holds.
const NUL_STAND_IN: &str = "\u{10ffff}";

pub struct Merged {
    pub document: Document,
    /// The first line of each block that holds conflict markers.
    pub conflicts: Vec<String>,
}

/// What Git runs as the merge driver: merges into the file `ours`, and returns the conflicts left.
pub fn drive(env: &Env, [base, ours, theirs]: [&Path; 3], name: &str) -> Result<Vec<String>> {
    let read = |file: &Path| {
        let bytes = files::read_bytes(file)?.ok_or_else(|| files::missing(file))?;
        Saved::decode(bytes)
            .ok_or_else(|| Error::new(format!("a version of {name} is damaged UTF-16")))
    };
    let ((_, base), (saved, our_text), (_, theirs)) = (read(base)?, read(ours)?, read(theirs)?);
    // Git's path starts at the repository's root, and ours at the team's folder.
    let tails = name.rmatch_indices('/').map(|(at, _)| &name[at + 1..]);
    let place = tails.chain([name, DECISIONS]).find_map(Place::of);
    let place = place.ok_or_else(|| Error::new(format!("{name} holds no entries")))?;
    let merged = merge(env, &place, [base, our_text, theirs])?;
    files::write(ours, saved.encode(merged.document.text()))?;
    Ok(merged.conflicts)
}

/// Takes the texts of the common ancestor, our side and their side.
pub fn merge(env: &Env, place: &Place, texts: [String; 3]) -> Result<Merged> {
    let documents = texts.map(|text| Document::parse(place.clone(), text));
    let [base, ours, theirs] = documents.each_ref().map(Version::all);
    let (our_origins, their_origins) = (pair(&base, &ours, true), pair(&base, &theirs, true));

    let twins = twins(base.len(), (&ours, &our_origins), (&theirs, &their_origins));

    // A block that one side dropped goes, unless the other side changed it.
    let survives = |version: &Version<'_>, origin: Option<usize>| {
        origin.is_none_or(|origin| !version.means_the_same_as(&base[origin]))
    };
    let mut theirs_of_ours = vec![None; ours.len()];
    // By the position among ours that each comes before.
    let mut theirs_alone: BTreeMap<usize, Vec<Piece<'_>>> = BTreeMap::new();
    let mut slot = 0;
    for (at, version) in theirs.iter().enumerate() {
        match twins[at] {
            Some(twin) => (theirs_of_ours[twin], slot) = (Some(*version), twin + 1),
            None if survives(version, their_origins[at]) => {
                theirs_alone.entry(slot).or_default().push(version.piece())
            }
            None => {}
        }
    }

    let (mut pieces, mut conflicts) = (Vec::new(), Vec::new());
    let mut waiting = Vec::new();
    for (at, version) in ours.iter().enumerate() {
        waiting.extend(theirs_alone.remove(&at).into_iter().flatten());
        // Where both added at one spot, theirs go after all of ours.
        if our_origins[at].is_some() || theirs_of_ours[at].is_some() {
            pieces.append(&mut waiting);
        }
        match theirs_of_ours[at] {
            Some(twin) => {
                let (piece, is_clean) =
                    reconcile(env, our_origins[at].map(|origin| base[origin]), *version, twin)?;
                conflicts.extend((!is_clean).then(|| version.first_line().to_owned()));
                pieces.push(piece);
            }
            None if survives(version, our_origins[at]) => pieces.push(version.piece()),
            None => {}
        }
    }
    pieces.extend(waiting.into_iter().chain(theirs_alone.into_values().flatten()));
    Ok(Merged { document: entry::compose(place, pieces), conflicts })
}

/// A side's blocks, and the position of each in the common ancestor.
type Side<'s, 'a> = (&'s [Version<'a>], &'s [Option<usize>]);

/// For each of their blocks, the one of ours that is the same block.
fn twins<'a>(in_base: usize, ours: Side<'_, 'a>, theirs: Side<'_, 'a>) -> Vec<Option<usize>> {
    let mut ours_of_base = vec![None; in_base];
    for (at, origin) in ours.1.iter().enumerate() {
        origin.iter().for_each(|&origin| ours_of_base[origin] = Some(at));
    }
    let mut twins: Vec<_> = theirs.1.iter().map(|origin| ours_of_base[(*origin)?]).collect();

    let added = |(versions, origins): Side<'_, 'a>| -> (Vec<usize>, Vec<Version<'a>>) {
        versions.iter().copied().enumerate().filter(|(at, _)| origins[*at].is_none()).unzip()
    };
    let ((our_places, our_added), (their_places, their_added)) = (added(ours), added(theirs));
    for (at, twin) in their_places.into_iter().zip(pair(&our_added, &their_added, false)) {
        twins[at] = twin.map(|twin| our_places[twin]);
    }
    twins
}

/// One block from its versions, and whether it is free of conflict.
fn reconcile<'a>(
    env: &Env,
    base: Option<Version<'a>>,
    ours: Version<'a>,
    theirs: Version<'a>,
) -> Result<(Piece<'a>, bool)> {
    let original = base.map_or("", |base| base.text().trim_end());
    let is_unchanged = |side: &Version<'_>| base.is_some_and(|base| side.reads_the_same_as(&base));
    let chosen = if ours.text().trim_end() == original {
        theirs
    } else if is_unchanged(&theirs)
        || ours.reads_the_same_as(&theirs)
        || matches!(ours.block.kind, Kind::Index)
    {
        ours
    } else if is_unchanged(&ours) {
        theirs
    } else {
        let texts = [base.map_or("", |base| base.text()), ours.text(), theirs.text()];
        // Where both sides began a section, its heading is all that they started from.
        let heading =
            ours.text().lines().next().filter(|_| base.is_none() && ours.entry().is_none());
        return match both_appended(heading.unwrap_or(original), ours.text(), theirs.text()) {
            Some(text) => Ok((Piece::plain(text), true)),
            None => merge_lines(env, texts),
        };
    };
    let pin =
        if ours.pin() == base.and_then(|base| base.pin()) { theirs.pin() } else { ours.pin() };
    let piece = match chosen.entry() {
        Some(entry) if chosen.pin() != pin => {
            chosen.piece().marked(&Marks { pin, ..entry.marks() })
        }
        // Our own bytes keep their place beside their neighbours.
        _ if chosen.text().trim_end() == ours.text().trim_end() => ours.piece(),
        _ => chosen.piece(),
    };
    Ok((piece, true))
}

/// `original` with what each side put after it, if neither did anything else. Agents add their
/// lines to the end of whichever entry comes last.
fn both_appended(original: &str, ours: &str, theirs: &str) -> Option<String> {
    fn added<'a>(start: &str, text: &'a str) -> Option<&'a str> {
        text.strip_prefix(start.trim_end())
            .filter(|rest| rest.is_empty() || rest.starts_with(['\r', '\n']))
    }
    let their_lines = added(original, ours).and(added(original, theirs))?;
    Some(match (added(theirs, ours), added(ours, theirs)) {
        (Some(_), _) => ours.to_owned(),
        (_, Some(_)) => theirs.to_owned(),
        _ => [ours.trim_end(), their_lines].concat(),
    })
}

/// Git's own merge, for a block that both sides reworded.
fn merge_lines<'a>(env: &Env, [base, ours, theirs]: [&str; 3]) -> Result<(Piece<'a>, bool)> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let mut git =
        Git::new(env, ["merge-file", "--stdout", "-L", "ours", "-L", "base", "-L", "theirs"]);
    for (name, text) in [("ours", ours), ("base", base), ("theirs", theirs)] {
        let file = scratch.path().join(name);
        let end = if text.is_empty() { "" } else { entry::line_end(text) };
        // Git takes a NUL to mean a binary file, and real logs hold some.
        let text = [text.trim_end(), end].concat().replace('\0', NUL_STAND_IN);
        std::fs::write(&file, text).on("write", &file)?;
        git = git.arg(file);
    }
    let output = git.output()?;
    match output.code {
        Some(conflicts @ 0..=127) => {
            let text = String::from_utf8_lossy(&output.stdout).replace(NUL_STAND_IN, "\0");
            Ok((Piece::plain(text), conflicts == 0))
        }
        _ => Err(output.into_error("merge-file")),
    }
}
