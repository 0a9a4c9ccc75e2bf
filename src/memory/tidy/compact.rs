//! Nap's part: moves the superseded and then the oldest entries of one log to its archive.

use std::cmp::Reverse;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::Draft;
use crate::memory::budget::{Limits, kib};
use crate::memory::copies::Copies;
use crate::memory::entry::{self, Block, Document, Entry, Kind, Piece};
use crate::memory::index;
use crate::memory::place::Place;
use crate::rank::tokens;

/// What nap did to one log.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Compaction {
    pub path: String,
    pub archive: String,
    pub limit: usize,
    pub bytes_before: usize,
    pub bytes_after: usize,
    pub tokens_before: usize,
    pub tokens_after: usize,
    /// Entries that moved.
    pub archived: usize,
    /// How many of those were superseded.
    pub superseded: usize,
    /// Why it is still over its limit, if it is.
    pub held: Option<Held>,
}

/// The bytes of a log that never move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Held {
    pub pinned: usize,
    pub core_context: usize,
    /// Titles and standing sections.
    pub frame: usize,
}

impl Held {
    pub fn of(log: &Document) -> Self {
        let mut held = Self::default();
        for block in log.blocks() {
            match block.kind {
                Kind::Entry(_) if log.entry(block).is_some_and(|entry| entry.is_pinned()) => {
                    held.pinned += block.range().len()
                }
                Kind::Core => held.core_context += block.range().len(),
                Kind::Frame | Kind::Group(_) => held.frame += block.range().len(),
                Kind::Entry(_) | Kind::Index | Kind::Copy => {}
            }
        }
        held
    }

    /// The room that is left for other entries and the index, if nap can reach `limit` at all.
    pub fn room(self, limit: usize) -> Option<usize> {
        limit
            .checked_sub(self.pinned + self.core_context + self.frame)
            .filter(|room| *room >= index::SHORTEST)
    }
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.pinned, "pinned entries"),
            (self.core_context, "Core Context"),
            (self.frame, "standing text"),
        ];
        let worth_naming = self.pinned.max(self.core_context).max(self.frame).min(256);
        let parts = parts
            .iter()
            .filter(|(bytes, _)| *bytes >= worth_naming)
            .map(|(bytes, what)| format!("{} of {what}", kib(*bytes)));
        write!(f, "nap may not move {}", parts.collect::<Vec<_>>().join(" or "))
    }
}

pub fn is_due(log: &Document, limit: usize) -> bool {
    log.text().len() > limit || log.entries().any(|entry| entry.is_superseded())
}

pub fn compact(
    draft: &mut Draft,
    place: &Place,
    limits: Limits,
    exact_tokens: bool,
) -> Option<Compaction> {
    let count = if exact_tokens { tokens::exact } else { sampled_tokens };
    let (limit, archive) = (limits.of(place)?, draft.archive_of(place));
    let before = draft.memory.document(place)?.text();
    let (bytes_before, tokens_before) = (before.len(), count(before));
    let (mut archived, mut superseded) = (0, 0);
    // Markers and new neighbours change what is left, so look again until nothing more must go.
    // The next nap then has nothing to do.
    loop {
        let log = draft.memory.document(place)?;
        let leaves = choose(log, limit);
        let moved = || leaving(log, &leaves).filter_map(|block| log.entry(block));
        if moved().next().is_none() {
            let bytes_after = log.text().len();
            return Some(Compaction {
                path: place.path.clone(),
                archive: archive.path,
                limit,
                bytes_before,
                bytes_after,
                tokens_before,
                tokens_after: count(log.text()),
                archived,
                superseded,
                held: (bytes_after > limit).then(|| Held::of(log)),
            });
        }
        archived += moved().count();
        superseded += moved().filter(Entry::is_superseded).count();

        let shorter = without(log, &leaves, &archive, limit);
        let longer = (!draft.is_dry_run).then(|| {
            let old = draft.memory.document(&archive);
            // A merge, or Squad's Scribe, can leave an entry in both files.
            let copies = Copies::among(old.into_iter().flat_map(Document::entries), moved());
            let is_new =
                |block: &&Block| log.entry(block).is_none_or(|entry| !copies.holds(&entry));
            let added = leaving(log, &leaves).filter(is_new).map(|block| Piece::of(log, block));
            entry::compose(&archive, old.into_iter().flat_map(Piece::all).chain(added).collect())
        });
        longer.into_iter().chain([shorter]).for_each(|document| draft.put(document));
    }
}

fn leaving<'a>(log: &'a Document, leaves: &[bool]) -> impl Iterator<Item = &'a Block> {
    log.blocks().iter().zip(leaves).filter(|(_, leaves)| **leaves).map(|(block, _)| block)
}

/// An estimate from evenly spaced stretches, which takes the same time for a log of any size.
fn sampled_tokens(text: &str) -> usize {
    const STRETCHES: usize = 16;
    const LENGTH: usize = 384;
    if text.len() <= STRETCHES * LENGTH {
        return tokens::estimate(text);
    }
    let starts = (0..STRETCHES).map(|at| at * (text.len() / STRETCHES));
    let sample: String = starts
        .map(|start| {
            &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + LENGTH)]
        })
        .collect();
    (tokens::estimate(&sample) as f64 * text.len() as f64 / sample.len() as f64) as usize
}

/// For each block, whether it goes to the archive.
fn choose(log: &Document, limit: usize) -> Vec<bool> {
    let blocks = log.blocks();
    let is_superseded = |block| log.entry(block).is_some_and(|entry| entry.is_superseded());
    let mut leaves: Vec<bool> = blocks.iter().map(is_superseded).collect();
    if log.text().len() > limit && !leaves.contains(&true) {
        // Where the limit is out of reach, emptying the log would gain nothing: the newest stay.
        let mut room =
            Held::of(log).room(limit).map_or(limit / 4, |room| room - index_room(room, limit));
        let whole_room = room;
        for at in newest_first(log) {
            let size = blocks[at].range().len();
            leaves[at] = size > room;
            // One that could never fit takes nothing older with it.
            if size <= whole_room {
                room = room.saturating_sub(size);
            }
        }
    }
    // A heading over a group goes once nothing is left under it.
    let mut next_level = None;
    for (at, block) in blocks.iter().enumerate().rev() {
        let level = match block.kind {
            Kind::Group(level) => {
                leaves[at] = next_level.is_none_or(|next| next <= level);
                Some(level)
            }
            Kind::Index => continue,
            _ => log.entry(block).and_then(|entry| entry.level()),
        };
        if !leaves[at] {
            next_level = level;
        }
    }
    leaves
}

fn index_room(room: usize, limit: usize) -> usize {
    (limit / 16).clamp(index::SHORTEST, index::LONGEST).min(room)
}

/// The blocks that are free to move.
///
/// Logs are rarely in order, so age comes from dates, down to the time of day. An undated entry
/// counts as no older than anything above it, which is true of text that was appended and errs
/// towards keeping it otherwise.
fn newest_first(log: &Document) -> Vec<usize> {
    let mut newest_above =
        log.entries().find_map(|entry| entry.date()).map_or(Timestamp::MIN, |date| date.at);
    let mut aged = Vec::new();
    for (at, entry) in
        log.blocks().iter().enumerate().filter_map(|(at, block)| Some((at, log.entry(block)?)))
    {
        let written = entry.date().map_or(newest_above, |date| date.at);
        newest_above = newest_above.max(written);
        if !entry.is_pinned() {
            aged.push(Reverse((written, at)));
        }
    }
    aged.sort_unstable();
    aged.into_iter().map(|Reverse((_, at))| at).collect()
}

/// The log less the blocks that leave, with an index where its entries begin.
fn without(log: &Document, leaves: &[bool], archive: &Place, limit: usize) -> Document {
    let moved = leaving(log, leaves).filter_map(|block| log.entry(block));
    let old_index = log.blocks().iter().find(|block| matches!(block.kind, Kind::Index));
    let room = index_room(Held::of(log).room(limit).unwrap_or(index::SHORTEST), limit);
    let previous = old_index.map_or("", |block| log.text_of(block));
    let mut index = Some(index::render(
        archive.file_name(),
        moved,
        previous,
        room,
        entry::line_end(log.text()),
    ));

    let mut pieces = Vec::new();
    for (block, leaves) in log.blocks().iter().zip(leaves) {
        if !matches!(block.kind, Kind::Frame | Kind::Core) {
            pieces.extend(index.take().map(Piece::plain));
        }
        if !leaves && !matches!(block.kind, Kind::Index) {
            pieces.push(Piece::of(log, block));
        }
    }
    entry::compose(log.place(), pieces)
}
