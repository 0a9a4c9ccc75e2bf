//! Spends tokens on passages, the likeliest for their cost first.

use std::hash::Hasher;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashSet, FxHasher};
use serde::Serialize;

use super::document::{Citation, Document};
use super::passage;
use super::score::{Candidate, Scored};
use crate::rank::tokens::hundredths;
use crate::store::Store;

/// What a header costs beyond its title, in bytes of ordinary text: an id is many tokens.
const HEADER_BYTES: usize = 44;
/// After this many passages that do not fit, the room is as good as full.
const MOST_MISSES: usize = 30;
/// Somewhat under the mean, header included.
const TOKENS_A_PASSAGE: usize = 32;
/// Shorter passages can repeat and still mean different things under different titles.
const SHORTEST_DUPLICATE: usize = 24;

/// An entry that a brief draws on, and why.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Quote {
    #[serde(flatten)]
    pub source: Citation,
    /// That of its best passage. An entry that is given whatever the task has none.
    pub score: Option<f32>,
    /// How many of its passages were taken, and the signals that counted most.
    pub why: String,
}

pub struct Selection<'a> {
    candidates: Vec<Candidate<'a>>,
    /// Candidate and passage, best first.
    order: Vec<(usize, usize)>,
    /// For each candidate, the passages taken, in the entry's order.
    taken: Vec<Vec<usize>>,
    /// What each candidate has cost and what is left, in hundredths of a token.
    spent: Vec<usize>,
    room: usize,
    seen: FxHashSet<u64>,
    /// The own costs of the first passages in `order`, and each candidate's header with its cost.
    costs: Vec<usize>,
    headers: Vec<OnceLock<(String, usize)>>,
}

impl<'a> Selection<'a> {
    pub fn new(candidates: Vec<Candidate<'a>>, tokens: usize) -> Self {
        let ranked = candidates.par_iter().enumerate().flat_map_iter(|(at, candidate)| {
            priorities(candidate)
                .into_iter()
                .map(move |(priority, passage)| (priority, at, passage))
        });
        let mut order: Vec<_> = ranked.collect();
        order.par_sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut selection = Self {
            costs: Vec::new(),
            headers: vec![OnceLock::new(); candidates.len()],
            order: order.into_iter().map(|(_, candidate, passage)| (candidate, passage)).collect(),
            taken: vec![Vec::new(); candidates.len()],
            spent: vec![0; candidates.len()],
            room: tokens.saturating_mul(100),
            seen: FxHashSet::default(),
            candidates,
        };
        // Taking is done one by one, but those that are likely to be taken can be priced together.
        let price = |&(at, index): &(usize, usize)| {
            selection.header(at);
            passage::own_cost(&selection.candidates[at].passages[index].passage)
        };
        selection.costs =
            selection.order.par_iter().take(tokens / TOKENS_A_PASSAGE).map(price).collect();
        selection
    }

    fn header(&self, at: usize) -> &(String, usize) {
        self.headers[at].get_or_init(|| {
            let header = self.candidates[at].document.header();
            let cost = hundredths(&header);
            (header, cost)
        })
    }

    /// Never takes a passage that `given` holds already.
    pub fn skip(&mut self, given: &str) {
        self.seen.extend(passage::split(given).iter().map(|passage| fingerprint(passage.text)));
    }

    /// Takes passages while there is room. `group` puts a document into one of `limits`, which caps
    /// the tokens that its group has taken in all, or leaves it out.
    pub fn fill(&mut self, limits: &[usize], group: impl Fn(&Document) -> Option<usize>) {
        let groups: Vec<_> =
            self.candidates.iter().map(|candidate| group(candidate.document)).collect();
        let mut left: Vec<usize> = limits.iter().map(|limit| limit.saturating_mul(100)).collect();
        for (group, spent) in groups.iter().zip(&self.spent) {
            group.iter().for_each(|&group| left[group] = left[group].saturating_sub(*spent));
        }
        let is_spent = |left: &usize| if *left == 0 { MOST_MISSES } else { 0 };
        let mut misses: Vec<usize> = left.iter().map(is_spent).collect();
        for (rank, &(at, index)) in self.order.iter().enumerate() {
            let Some(group) = groups[at].filter(|&group| misses[group] < MOST_MISSES) else {
                continue;
            };
            let Err(place) = self.taken[at].binary_search(&index) else { continue };
            let passages = &self.candidates[at].passages;
            let passage = &passages[index].passage;
            let print =
                (passage.text.len() >= SHORTEST_DUPLICATE).then(|| fingerprint(passage.text));
            if print.is_some_and(|print| self.seen.contains(&print)) {
                continue;
            }
            let above = place.checked_sub(1).map(|place| &passages[self.taken[at][place]].passage);
            let below = self.taken[at].get(place).map(|&index| &passages[index].passage);
            let room = self.room.min(left[group]);
            let own = self.costs.get(rank).copied().unwrap_or_else(|| passage::own_cost(passage));
            let mut cost = passage::added_cost(above, passage, below, own);
            // A header takes a hash of the whole entry, which is wasted on a passage that cannot fit.
            if self.taken[at].is_empty() && cost <= room {
                cost += self.header(at).1;
            }
            if cost > room {
                // One huge passage says nothing about how full the room is.
                misses[group] += usize::from(room < 100 * 100);
                continue;
            }
            self.taken[at].insert(place, index);
            self.seen.extend(print);
            self.spent[at] += cost;
            self.room -= cost;
            left[group] -= cost;
        }
    }

    fn quoted(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = &Scored<'a>>)> {
        let quoted = self.taken.iter().enumerate().filter(|(_, taken)| !taken.is_empty());
        quoted.map(move |(at, taken)| {
            (at, taken.iter().map(move |&index| &self.candidates[at].passages[index]))
        })
    }

    /// What was taken from the documents that `wanted` picks.
    pub fn render(&self, wanted: impl Fn(&Document) -> bool) -> String {
        let quoted = self.quoted().filter(|(at, _)| wanted(self.candidates[*at].document));
        quoted
            .map(|(at, taken)| {
                self.header(at).0.clone() + &passage::quote(taken.map(|s| &s.passage))
            })
            .collect()
    }

    /// Best first.
    pub fn quotes(&self, store: &Store) -> Vec<Quote> {
        let mut quotes = Vec::new();
        for (at, taken) in self.quoted() {
            let candidate = &self.candidates[at];
            let taken: Vec<_> = taken.map(|scored| scored.signals).collect();
            let Some(best) = taken.iter().max_by(|a, b| a.score().total_cmp(&b.score())) else {
                continue;
            };
            let mut parts = best.weighted();
            parts.sort_by(|a, b| b.1.total_cmp(&a.1));
            let parts = parts.iter().take(3).filter(|(_, part)| *part > 0.0);
            let parts: String = parts.map(|(name, part)| format!(", {name} {part:+.1}")).collect();
            quotes.push(Quote {
                source: candidate.document.cite(store),
                score: Some(best.score()),
                why: format!("{} of {}{parts}", taken.len(), candidate.passages.len()),
            });
        }
        quotes.sort_by(|a, b| b.score.unwrap_or_default().total_cmp(&a.score.unwrap_or_default()));
        quotes
    }
}

/// Each passage's odds for a byte, and its index.
///
/// The first passage taken from an entry also pays for the header. So the entry's best passages
/// share that cost and one priority, for as long as adding another makes the group better value.
fn priorities(candidate: &Candidate) -> Vec<(f32, usize)> {
    let odds = |scored: &Scored| scored.signals.score().exp();
    let bytes = |scored: &Scored| (scored.passage.text.len() + 8) as f32;
    let mut priorities: Vec<_> =
        candidate.passages.iter().map(|scored| odds(scored) / bytes(scored)).zip(0..).collect();
    priorities.sort_by(|a, b| b.0.total_cmp(&a.0));

    let document = candidate.document;
    let header =
        HEADER_BYTES + if document.has_heading { document.title().len().min(100) } else { 0 };
    let (mut group, mut group_odds, mut group_bytes) = (0, 0.0, header as f32);
    while let Some(&(_, index)) =
        priorities.get(group).filter(|(own, _)| *own >= group_odds / group_bytes)
    {
        group_odds += odds(&candidate.passages[index]);
        group_bytes += bytes(&candidate.passages[index]);
        group += 1;
    }
    priorities[..group].iter_mut().for_each(|(priority, _)| *priority = group_odds / group_bytes);
    priorities
}

/// The same for texts that differ only in markup, spacing and letter case. Nothing looser is safe:
/// two rules can differ by one "not", one digit or one `<`.
pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    let said = passage::without_marker(text).bytes().filter(|byte| !b" \t\r\n*`".contains(byte));
    said.for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
    hasher.finish()
}
