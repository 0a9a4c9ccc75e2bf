//! The Scribe's part: moves pending entries to the end of their logs, oldest first.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{Draft, ScribeReport, Skipped, tension};
use crate::memory::copies::Copies;
use crate::memory::entry::marks::Marks;
use crate::memory::entry::{self, Date, Document, Entry, OUR_LEVEL, Piece};
use crate::memory::load::Memory;
use crate::memory::merge;
use crate::memory::place::{Place, Shelf};
use crate::{secrets, text};

/// The report lists every entry, which takes far more room than a short one does.
const MOST_IN_A_FILE: usize = 10_000;

/// The files in inboxes that their names keep from being read.
pub fn strays(paths: &[String]) -> impl Iterator<Item = Skipped> {
    let is_pending = |path: &str| Place::of(path).is_some_and(|at| at.shelf == Shelf::Pending);
    paths.iter().filter_map(move |path| {
        let reason = if path.to_lowercase().ends_with(".md") {
            let is_garbled = path.contains(char::REPLACEMENT_CHARACTER) && is_pending(path);
            is_garbled.then_some("its name is not UTF-8")
        } else {
            is_pending(&format!("{path}.md")).then_some("its name does not end in .md")
        };
        Some(Skipped { path: path.clone(), reason: reason?.into() })
    })
}

pub fn fold(draft: &mut Draft, now: Timestamp, report: &mut ScribeReport) {
    let memory = &draft.memory;
    let mut files = FxHashSet::default();
    let mut pending = Vec::new();
    for document in
        memory.documents().iter().filter(|document| document.place().shelf == Shelf::Pending)
    {
        match reason_to_wait(document) {
            Some(reason) => report
                .skipped
                .push(Skipped { path: document.path().to_owned(), reason: reason.into() }),
            None => {
                files.insert(document.path().to_owned());
                pending.extend(document.entries());
            }
        }
    }
    if pending.is_empty() {
        return;
    }
    pending.sort_by_cached_key(|entry| date_of(entry).map_or(now, |date| date.at));

    let filed = || memory.entries().filter(|entry| entry.place().shelf != Shelf::Pending);
    let mut copies = Copies::among(filed(), pending.iter().copied());
    let mut by_log: BTreeMap<String, Vec<Entry<'_>>> = BTreeMap::new();
    for entry in pending {
        if copies.holds(&entry) {
            report.duplicates.push(entry.summary());
        } else {
            copies.add(entry);
            report.folded.push(entry.summary());
            by_log.entry(entry.place().main().path.to_lowercase()).or_default().push(entry);
        }
    }
    if let Some(decisions) = by_log.values().find(|entries| entries[0].is_decision()) {
        report.conflicts = tension::find(decisions, filed());
    }
    let mut logs = Vec::new();
    for entries in by_log.values() {
        let log = extended_log(memory, entries, now);
        if entries.iter().any(|entry| !secrets::find(entry.text()).is_empty()) {
            report.secrets.push(log.path().to_owned());
        }
        logs.push(log);
    }
    logs.into_iter().for_each(|log| draft.put(log));
    draft.remove(&files);
}

fn reason_to_wait(document: &Document) -> Option<&'static str> {
    if document.entries().next().is_none() {
        // Its writer may not have finished.
        return Some("it is empty");
    }
    if document.blocks().len() > MOST_IN_A_FILE {
        return Some("it is over the limit of 10,000 entries for a file in an inbox");
    }
    // A stray NUL is no reason, as real entries have some.
    if document.text().matches('\0').count() * 4 > document.text().len() {
        return Some("it is not text, or is UTF-16 with no byte-order mark");
    }
    merge::conflict_lines(document.text()).first().map(|_| "it holds a Git conflict")
}

fn date_of(entry: &Entry<'_>) -> Option<Date> {
    entry.date().or_else(|| Date::within(entry.place().file_name()))
}

fn extended_log(memory: &Memory, entries: &[Entry<'_>], now: Timestamp) -> Document {
    let place = entries[0].place().main();
    let log = memory.document(&place);
    let mut pieces: Vec<Piece<'_>> = match log.filter(|log| !log.text().trim().is_empty()) {
        Some(log) => Piece::all(log).collect(),
        None if place.member.is_some() => vec![Piece::plain("# History\n")],
        None => vec![Piece::plain("# Decisions\n")],
    };
    let end = entry::line_end(log.map_or("", Document::text));
    pieces.extend(entries.iter().map(|entry| as_filed(*entry, now, end)));
    entry::compose(log.map_or(&place, Document::place), pieces)
}

/// The entry as one `###` section, which is the one shape that Squad's nap also moves whole.
fn as_filed<'a>(entry: Entry<'a>, now: Timestamp, log_end: &str) -> Piece<'a> {
    let body = entry::nest(entry.body());
    let has_the_shape =
        entry.level() == Some(OUR_LEVEL) && entry.date().is_some() && body == entry.body();
    if has_the_shape && entry.stored_id().is_none() && entry.run().is_none() {
        return entry.into();
    }
    // The time of the fold stays out of the heading, so that two branches file the same words.
    let (written, topic) = (date_of(&entry), || topic(entry.place()));
    let (heading, shows_date) = match written {
        _ if entry.has_heading() => (entry.first_line().to_owned(), entry.date().is_some()),
        Some(date) => {
            let topic = topic().map(|topic| format!(": {topic}")).unwrap_or_default();
            (format!("{:.0}{topic}", date.at), true)
        }
        None => (topic().unwrap_or_else(|| "Note".to_owned()), false),
    };
    let marked_date = (!shows_date).then(|| written.unwrap_or_else(|| Date::at(now)));
    let marks = entry.marks();
    // The added heading must not end a pin that came from the note's own words.
    let pin = marks.pin.or((entry.is_pinned() && !entry.has_heading()).then_some(true));
    let marker = Marks { date: marks.date.or(marked_date), pin, ..marks }.line(true);
    let end = entry::line_end(entry.text());
    let filed = format!("### {heading}{end}{marker}{end}{body}");
    // Text that we wrote takes the log's line ends. Anybody else's keeps its own.
    match entry.stored_id() {
        Some(_) if end != log_end => Piece::plain(text::unix_lines(&filed).replace('\n', log_end)),
        _ => Piece::plain(filed),
    }
}

/// "otto round late", for a file with no heading of its own.
fn topic(place: &Place) -> Option<String> {
    let stem = place.file_name().rsplit_once('.').map_or("", |(stem, _)| stem);
    let mut name = place
        .run()
        .and_then(|run| Some(stem.rsplit_once(run.as_str())?.0))
        .unwrap_or(stem)
        .to_owned();
    if let Some((_, at)) = Date::find(&name) {
        name.replace_range(at, "");
    }
    let words: Vec<&str> = entry::title::words(&name).collect();
    (!words.is_empty()).then(|| words.join(" "))
}
