//! Points out decisions that seem to disagree. It only ever reports: both stay, and a person picks.

use serde::Serialize;

use crate::memory::entry::{Entry, Summary, fields, title};
use crate::memory::place::Shelf;
use crate::rank::terms::{self, Term};

/// Each is compared with every decision, so only this many of the newest are.
const MOST_CHECKED: usize = 50;
/// An entry's rule comes in its first few sentences.
const MOST_SENTENCES: usize = 4;
const NEGATIONS: [&str; 10] =
    ["never", "not", "no", "don", "dont", "avoid", "stop", "without", "cannot", "disable"];
/// Words that give a rule its force or its form, and say nothing of its subject.
const FILLERS: [&str; 9] =
    ["always", "must", "should", "enable", "user", "directive", "decision", "approved", "instead"];

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tension {
    pub newer: Summary,
    pub older: Summary,
}

/// A title or a sentence.
struct Claim {
    terms: Vec<Term>,
    is_negative: bool,
}

impl Claim {
    fn new(text: &str) -> Self {
        let mut claim = Self { terms: Vec::new(), is_negative: false };
        terms::each_word(text, |word, _| {
            let is_in = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
            if is_in(&NEGATIONS) {
                claim.is_negative = true;
            } else if !is_in(&FILLERS) {
                claim.terms.extend(Term::of(word));
            }
        });
        claim.terms.sort();
        claim.terms.dedup();
        claim
    }

    /// How many terms both have, and what share of all their terms that is.
    fn overlap(&self, other: &Self) -> (usize, f64) {
        let shared =
            self.terms.iter().filter(|term| other.terms.binary_search(term).is_ok()).count();
        (shared, 2.0 * shared as f64 / (self.terms.len() + other.terms.len()).max(1) as f64)
    }
}

struct Stance<'a> {
    entry: Entry<'a>,
    title: Vec<&'a str>,
    /// The title, and then the first sentences.
    claims: Vec<Claim>,
}

impl<'a> Stance<'a> {
    fn new(entry: Entry<'a>) -> Self {
        let is_current = entry.place().shelf <= Shelf::Main || entry.is_pinned();
        let prose = entry.content().skip(1).filter_map(|line| match fields::split(line) {
            Some((key, value)) => ["what", "decision"]
                .iter()
                .any(|name| key.eq_ignore_ascii_case(name))
                .then_some(value),
            None => Some(line).filter(|line| !title::names_a_part(line)),
        });
        let sentences = prose.flat_map(|line| line.split(". ")).take(if is_current {
            MOST_SENTENCES
        } else {
            0
        });
        let texts = std::iter::once(entry.title()).chain(sentences);
        Self {
            entry,
            title: title::words(entry.title()).collect(),
            claims: texts.map(|text| Claim::new(&text[..text.floor_char_boundary(300)])).collect(),
        }
    }

    fn is_at_odds_with(&self, other: &Self) -> bool {
        let denies = |one: &Claim, other: &Claim| {
            one.is_negative != other.is_negative
                && matches!(one.overlap(other), (1.., 1.0..) | (2.., 0.7..))
        };
        let (ours, theirs) = (&self.claims[0], &other.claims[0]);
        let is_same_subject = matches!(ours.overlap(theirs), (1.., 1.0..) | (2.., 0.66..))
            || differ_in_one_word(&self.title, &other.title);
        let says_the_same = || self.entry.content().skip(1).eq(other.entry.content().skip(1));
        self.claims.iter().any(|claim| other.claims.iter().any(|other| denies(claim, other)))
            || (is_same_subject && !says_the_same())
    }
}

/// "Indent with tabs" and "Indent with spaces", but not "Release 1 notes" and "Release 2 notes".
fn differ_in_one_word(one: &[&str], other: &[&str]) -> bool {
    let mut different = one.iter().zip(other).filter(|(a, b)| !a.eq_ignore_ascii_case(b));
    one.len() >= 3
        && one.len() == other.len()
        && different.next().is_some_and(|(word, _)| !word.contains(|c: char| c.is_ascii_digit()))
        && different.next().is_none()
}

/// For each of `arriving`, the latest decision before it that it seems to disagree with.
pub fn find<'a>(arriving: &[Entry<'a>], filed: impl Iterator<Item = Entry<'a>>) -> Vec<Tension> {
    let is_live = |entry: &Entry<'_>| entry.is_decision() && !entry.is_superseded();
    let arriving: Vec<Entry<'a>> = arriving.iter().copied().filter(is_live).collect();
    let first_checked = arriving.len().saturating_sub(MOST_CHECKED);
    let checked: Vec<Stance<'a>> =
        arriving[first_checked..].iter().copied().map(Stance::new).collect();
    let mut filed: Vec<Entry<'a>> = filed.filter(is_live).collect();
    filed.sort_by_key(Entry::date);

    // Newest first, and one at a time, as a stance takes several times the room of its entry.
    let mut found: Vec<Option<Entry<'a>>> = vec![None; checked.len()];
    let earlier = arriving.iter().enumerate().rev().map(|(at, entry)| (at + 1, entry));
    for (first_later, older) in earlier.chain(filed.iter().rev().map(|entry| (0, entry))) {
        let older = Stance::new(*older);
        let later = checked.iter().zip(&mut found).skip(first_later.saturating_sub(first_checked));
        for (newer, found) in later.filter(|(_, found)| found.is_none()) {
            *found = newer.is_at_odds_with(&older).then_some(older.entry);
        }
    }
    let tension = |(newer, older): (&Stance<'_>, Option<Entry<'_>>)| {
        Some(Tension { older: older?.summary(), newer: newer.entry.summary() })
    };
    checked.iter().zip(found).filter_map(tension).collect()
}
