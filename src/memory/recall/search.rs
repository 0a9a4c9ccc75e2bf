//! Finding entries by their words, or by an id.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::document::{self, Citation, Document};
use super::passage;
use super::score::Scan;
use crate::memory::Memory;
use crate::memory::entry::EntryId;
use crate::rank::Query;
use crate::store::Store;
use crate::team::{self, skills};
use crate::{Result, secrets, text};

/// A longer entry is shown by its best passages, so that ten hits do not fill a context window.
const LONGEST_TEXT: usize = 1500;
const LONGEST_ENTRY_BY_ID: usize = 32 << 10;
const LONGEST_EXCERPT: usize = 240;
/// How many more than were asked for are read again, for the query's exact words.
const RERANKED: usize = 40;
const EXACT_BONUS: f32 = 0.5;
const SUPERSEDED_FACTOR: f32 = 0.5;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub source: Citation,
    /// The whole entry, or its best passages if `is_partial`.
    pub text: String,
    pub is_partial: bool,
    /// The start of the one best passage, on one line.
    pub excerpt: String,
}

/// The best `limit` of all decisions, histories and skills, pending, archived and superseded ones too.
pub fn search(store: &Store, text: &str, limit: usize) -> Result<Vec<Hit>> {
    team::require(store)?;
    let (memory, skills) = rayon::join(|| Memory::load(store), || skills::list(store));
    let (memory, skills) = (memory?, skills?);
    let mut documents = document::of_memory(&memory, |_| true);
    documents
        .extend(document::of_core_contexts(&memory).chain(skills.iter().map(Document::of_skill)));
    let query = Query::new(text);
    let scan = Scan::new(&documents, &query);

    let text = text.trim().trim_matches(['[', ']', '`', '"']);
    let id =
        text.parse::<EntryId>().ok().and_then(|_| memory.find(text).ok()).map(|entry| entry.id());
    let has_id = |document: &&Document| {
        id.is_some_and(|id| document.entry().is_some_and(|entry| entry.has_id(id)))
    };
    let by_id = documents.iter().find(has_id).map(|document| (document, LONGEST_ENTRY_BY_ID));

    let exact = text.to_lowercase();
    let is_exact = |document: &Document| document.text.to_lowercase().contains(&exact);
    let mut ranked = scan.ranking();
    ranked.retain(|(_, score)| *score > 0.0);
    if ranked.is_empty() && !exact.is_empty() {
        // `C#`, `?.` and part of a word are no terms, but can still be looked for.
        let found = documents.iter().enumerate().filter(|(_, document)| is_exact(document));
        ranked.extend(found.map(|(at, _)| (at, 1.0)).take(limit.saturating_add(RERANKED)));
    }
    ranked.truncate(limit.saturating_add(RERANKED));
    for (at, score) in &mut ranked {
        *score += if is_exact(&documents[*at]) { EXACT_BONUS } else { 0.0 };
        *score *= if documents[*at].superseded { SUPERSEDED_FACTOR } else { 1.0 };
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

    let found =
        by_id.into_iter().chain(ranked.iter().map(|&(at, _)| (&documents[at], LONGEST_TEXT)));
    let hits = found.map(|(document, longest)| hit(store, document, &query, &scan, longest));
    let mut seen = FxHashSet::default();
    Ok(hits.filter(|hit| seen.insert(hit.source.id.clone())).take(limit).collect())
}

fn hit(store: &Store, document: &Document, query: &Query, scan: &Scan, longest: usize) -> Hit {
    // Before any cut, which could leave half of a secret unrecognised.
    let printable = text::printable(document.body());
    let body = secrets::redact(&printable);
    let passages = passage::split(&body);
    let mut best: Vec<(usize, f32)> =
        scan.passages(query, &passages).into_iter().enumerate().collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    let excerpt = best
        .first()
        .map(|&(at, _)| passages[at].text.split_whitespace().collect::<Vec<_>>().join(" "));

    let is_partial = body.len() > longest;
    let text = if is_partial {
        let mut bytes = 0;
        best.retain(|&(at, _)| {
            let is_first = bytes == 0;
            bytes += passages[at].text.len() + 1;
            is_first || bytes <= longest
        });
        best.sort_by_key(|&(at, _)| at);
        text::abridge(&passage::quote(best.iter().map(|&(at, _)| &passages[at])), 2 * longest)
            .into_owned()
    } else {
        body.to_string()
    };
    let mut source = document.cite(store);
    source.title = secrets::redact(&source.title).into_owned();
    let text =
        Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(&source.title).to_owned();
    Hit {
        source,
        text,
        is_partial,
        excerpt: text::headline(&excerpt.unwrap_or_default(), LONGEST_EXCERPT),
    }
}
