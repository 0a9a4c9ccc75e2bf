//! Scores passages for a task, in two stages.
//!
//! One quick scan scores every document. Only the best are then cut into passages, and each passage
//! gets the weighted sum of its [`Signals`]: the log-odds, give or take a constant, that it is the
//! line which the task has to obey.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::cues;
use super::document::{Document, Kind};
use super::passage::Passage;
use crate::rank::terms::{Term, terms};
use crate::rank::{Bm25, Matches, Query, rarity, relative_to_best};
use crate::team::Member;

const WHOLE: Bm25 = Bm25 { saturation: 2.0, length_penalty: 0.75 };
const SHORT: Bm25 = Bm25 { saturation: 1.2, length_penalty: 0.4 };
const TITLE_SHARE: f32 = 0.3;

/// How many of the best documents say what the task is about, in the team's own words.
const FEEDBACK_DOCUMENTS: usize = 5;
/// An entry has shown what it is about by then, however long it goes on.
const FEEDBACK_TERMS: usize = 20_000;

/// The evidence for one passage. The matches are shares of the best match, from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Signals {
    /// The task's words in the entry, in its title, in the passage's section and in the passage.
    pub entry: f32,
    pub title: f32,
    pub section: f32,
    pub passage: f32,
    /// Two words of the task next to each other, anywhere in the entry.
    pub phrase: f32,
    /// How like the best entries this one is. It finds a rule that shares no word with the task.
    pub related: f32,
    /// Whether the wording is that of a rule.
    pub rule: f32,
    /// 1 if the member wrote the entry.
    pub own: f32,
    /// The logarithms of the number of newer entries, and of the entry's number of passages.
    pub age: f32,
    pub size: f32,
    /// See [`Document::standing`].
    pub standing: f32,
}

/// Fitted by maximum likelihood to model-labelled tasks from real teams; `standing` is set by hand.
const WEIGHTS: Signals = Signals {
    entry: 2.6,
    title: 0.6,
    section: 1.3,
    passage: 1.5,
    phrase: 1.6,
    related: 1.7,
    rule: 1.2,
    own: 0.5,
    age: -0.7,
    size: -0.6,
    standing: 1.0,
};

impl Signals {
    /// Each signal's name and what it adds to the score.
    pub fn weighted(&self) -> [(&'static str, f32); 11] {
        [
            ("entry", self.entry * WEIGHTS.entry),
            ("title", self.title * WEIGHTS.title),
            ("section", self.section * WEIGHTS.section),
            ("passage", self.passage * WEIGHTS.passage),
            ("phrase", self.phrase * WEIGHTS.phrase),
            ("related", self.related * WEIGHTS.related),
            ("rule", self.rule * WEIGHTS.rule),
            ("own", self.own * WEIGHTS.own),
            ("age", self.age * WEIGHTS.age),
            ("size", self.size * WEIGHTS.size),
            ("standing", self.standing * WEIGHTS.standing),
        ]
    }

    pub fn score(&self) -> f32 {
        self.weighted().iter().map(|(_, part)| part).sum()
    }
}

/// The first stage: how well each document matches as a whole.
pub struct Scan {
    pub term_weights: Vec<f32>,
    pub entries: Vec<f32>,
    pub titles: Vec<f32>,
}

impl Scan {
    pub fn new(documents: &[Document], query: &Query) -> Self {
        let entries = count(query, documents.par_iter().map(|document| document.text));
        let titles = count(query, documents.par_iter().map(|document| document.title()));
        let term_weights = entries.term_weights();
        Self {
            entries: entries.scores(WHOLE, &term_weights),
            titles: titles.scores(SHORT, &term_weights),
            term_weights,
        }
    }

    /// The documents' indexes with their scores, best first, by their match alone.
    pub fn ranking(&self) -> Vec<(usize, f32)> {
        let scores =
            self.entries.iter().zip(&self.titles).map(|(entry, title)| entry + TITLE_SHARE * title);
        let mut ranking: Vec<_> = scores.enumerate().collect();
        ranking.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranking
    }

    /// How well each of `passages` matches.
    pub fn passages(&self, query: &Query, passages: &[Passage]) -> Vec<f32> {
        count(query, passages.par_iter().map(|passage| passage.text))
            .scores(SHORT, &self.term_weights)
    }
}

fn count<'a>(query: &Query, texts: impl ParallelIterator<Item = &'a str>) -> Matches {
    let empty = || Matches::new(query.terms().len());
    let add = |mut matches: Matches, text: &str| {
        let mut uses = Vec::new();
        query.find(text, |term, _| uses.push(term));
        matches.push(text.len(), uses);
        matches
    };
    texts.fold(empty, add).reduce(empty, |mut first, second| {
        first.append(second);
        first
    })
}

pub struct Scored<'a> {
    pub passage: Passage<'a>,
    pub signals: Signals,
    terms: Vec<Term>,
}

/// A document that reached the second stage. It has at least one passage.
pub struct Candidate<'a> {
    pub document: &'a Document<'a>,
    pub passages: Vec<Scored<'a>>,
}

/// The passages of the most promising `pool_bytes` of `documents`, which come newest first and
/// keep that order.
pub fn candidates<'a>(
    documents: &'a [Document<'a>],
    about: &str,
    member: Option<&Member>,
    pool_bytes: usize,
) -> Vec<Candidate<'a>> {
    let query = Query::new(about);
    let scan = Scan::new(documents, &query);
    let pool = pool(documents, &scan, pool_bytes).into_par_iter();
    let mut candidates: Vec<_> =
        pool.map(|(at, signals)| cut(&documents[at], signals, member)).collect();
    match_passages(&mut candidates, &query, &scan.term_weights);
    match_phrases(&mut candidates, &query);
    // With no match at all, the "best" entries are merely the newest and say nothing of the task.
    if scan.entries.contains(&1.0) {
        feed_back(&mut candidates);
    }
    candidates
}

/// The index and first-stage signals of each document that goes on to the second stage.
fn pool(documents: &[Document], scan: &Scan, pool_bytes: usize) -> Vec<(usize, Signals)> {
    let mut counts: FxHashMap<Kind, u32> = FxHashMap::default();
    let count_newer = |document: &Document| {
        *counts.entry(document.kind).and_modify(|newer| *newer += 1).or_default()
    };
    let newer: Vec<u32> = documents.iter().map(count_newer).collect();
    let signals = |at: usize| Signals {
        entry: scan.entries[at],
        title: scan.titles[at],
        age: (newer[at] as f32 / 10.0).ln_1p(),
        standing: documents[at].standing(),
        ..Signals::default()
    };
    // The signals of the second stage mostly follow the entry's match, so here it counts again.
    let promise = |at: usize| signals(at).score() + 4.0 * scan.entries[at];
    let mut best: Vec<(i32, u32)> =
        (0..documents.len()).map(|at| ((-1e4 * promise(at)) as i32, at as u32)).collect();
    best.sort_unstable();
    let mut bytes = 0;
    let is_taken = |&at: &usize| {
        let has_room = bytes < pool_bytes;
        // One huge entry must not be the whole pool.
        bytes += documents[at].text.len().min(pool_bytes / 20);
        has_room || documents[at].pinned
    };
    let mut pool: Vec<usize> =
        best.into_iter().map(|(_, at)| at as usize).filter(is_taken).collect();
    pool.sort_unstable();
    pool.into_iter().map(|at| (at, signals(at))).collect()
}

fn cut<'a>(document: &'a Document<'a>, signals: Signals, member: Option<&Member>) -> Candidate<'a> {
    let passages = document.passages();
    let own = f32::from(member.is_some_and(|member| document.is_by(member)));
    let size = (passages.len() as f32).ln();
    let score = |passage: Passage<'a>| {
        let text = if passage.text.is_empty() { document.title() } else { passage.text };
        let (terms, rule) = cues::read(&Passage { text, ..passage });
        Scored { passage, terms, signals: Signals { rule, own, size, ..signals } }
    };
    Candidate { document, passages: passages.into_iter().map(score).collect() }
}

fn all<'c, 'a>(candidates: &'c mut [Candidate<'a>]) -> impl Iterator<Item = &'c mut Scored<'a>> {
    candidates.iter_mut().flat_map(|candidate| &mut candidate.passages)
}

fn match_passages(candidates: &mut [Candidate], query: &Query, term_weights: &[f32]) {
    let mut passages = Matches::new(term_weights.len());
    let mut sections = passages.clone();
    let mut section_sizes = Vec::new();
    let same_section = |a: &Scored, b: &Scored| a.passage.section == b.passage.section;
    for section in candidates.iter().flat_map(|candidate| candidate.passages.chunk_by(same_section))
    {
        let mut uses = Vec::new();
        query.find(section[0].passage.context, |term, _| uses.push(term));
        for Scored { terms, .. } in section {
            let before = uses.len();
            uses.extend(terms.iter().filter_map(|&term| query.index_of(term)));
            passages.push(terms.len(), uses[before..].iter().copied());
        }
        sections.push(section.iter().map(|scored| scored.terms.len()).sum(), uses);
        section_sizes.push(section.len());
    }
    let sections = sections.scores(WHOLE, term_weights).into_iter().zip(section_sizes);
    let sections = sections.flat_map(|(score, size)| std::iter::repeat_n(score, size));
    for ((scored, passage), section) in
        all(candidates).zip(passages.scores(SHORT, term_weights)).zip(sections)
    {
        (scored.signals.passage, scored.signals.section) = (passage, section);
    }
}

fn match_phrases(candidates: &mut [Candidate], query: &Query) {
    let position = |term| query.index_of(term).map(|index| query.terms()[index].position);
    let is_phrase =
        |pair: &&[Term]| position(pair[0]).is_some_and(|at| position(pair[1]) == Some(at + 1));
    candidates.par_iter_mut().for_each(|Candidate { passages, .. }| {
        let phrases =
            passages.iter().map(|scored| scored.terms.windows(2).filter(is_phrase).take(2).count());
        let phrase = phrases.max().unwrap_or(0) as f32 / 2.0;
        passages.iter_mut().for_each(|scored| scored.signals.phrase = phrase);
    });
}

/// Pseudo-relevance feedback: takes the best matches to be right, and favours what is like them.
fn feed_back(candidates: &mut [Candidate]) {
    let mut vectors: Vec<_> = candidates.par_iter().map(term_counts).collect();
    let mut rarities: FxHashMap<Term, f32> = FxHashMap::default();
    vectors.iter().flatten().for_each(|(term, _)| *rarities.entry(*term).or_default() += 1.0);
    rarities.values_mut().for_each(|having| *having = rarity(*having, vectors.len() as f32));
    vectors.par_iter_mut().for_each(|vector| {
        vector.iter_mut().for_each(|(term, weight)| *weight *= rarities[term]);
        let norm = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, weight)| *weight /= norm);
    });
    relate(candidates, &vectors);
}

/// Each of the candidate's terms with the logarithm of its count.
fn term_counts(candidate: &Candidate) -> Vec<(Term, f32)> {
    let mut terms = terms(candidate.document.title());
    terms.extend(candidate.passages.iter().flat_map(|scored| &scored.terms).take(FEEDBACK_TERMS));
    terms.sort_unstable();
    terms.chunk_by(Term::eq).map(|uses| (uses[0], (uses.len() as f32).ln_1p())).collect()
}

fn relate(candidates: &mut [Candidate], vectors: &[Vec<(Term, f32)>]) {
    let mut pulls: Vec<_> =
        candidates.iter().map(|c| c.passages[0].signals.entry.powi(3)).enumerate().collect();
    pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
    pulls.truncate(FEEDBACK_DOCUMENTS);
    let mut centre: FxHashMap<Term, f32> = FxHashMap::default();
    for &(at, pull) in &pulls {
        vectors[at]
            .iter()
            .for_each(|(term, weight)| *centre.entry(*term).or_default() += pull * weight);
    }
    let cosine = |vector: &Vec<(Term, f32)>| -> f32 {
        vector.iter().filter_map(|(term, weight)| Some(centre.get(term)? * weight)).sum()
    };
    let mut likeness: Vec<f32> = vectors.par_iter().map(cosine).collect();
    // Most of an entry's likeness to itself is no news.
    pulls.iter().for_each(|&(at, pull)| likeness[at] = (likeness[at] - 0.7 * pull).max(0.0));
    for (candidate, likeness) in candidates.iter_mut().zip(relative_to_best(likeness)) {
        candidate.passages.iter_mut().for_each(|scored| scored.signals.related = likeness);
    }
}
