//! One kind of text about a member, in which the uses of a word are counted.

use rustc_hash::FxHashMap;

use crate::rank::Query;
use crate::rank::terms::{Term, each_word};

/// A note's first words say what the work was: one that is this many bytes in counts half.
const NOTE_HALF_WEIGHT: f64 = 100.0;
/// Past this, a note's words count for next to nothing.
const NOTE_BYTES: usize = 2000;
const BYTES_A_WORD: f64 = 9.0;

#[derive(Default)]
pub struct Field {
    /// The uses in the notes that have been indexed.
    indexed: FxHashMap<Term, f64>,
    /// The others, which are read for each query.
    notes: Vec<String>,
    /// Whether a word counts less the further it is into its note.
    fades: bool,
    size: f64,
}

impl Field {
    pub fn flat(text: String) -> Self {
        Self { size: text.len() as f64 / BYTES_A_WORD, notes: vec![text], ..Self::default() }
    }

    pub fn add_note(&mut self, note: &str) {
        let note = &note[..note.floor_char_boundary(NOTE_BYTES)];
        self.fades = true;
        self.size +=
            NOTE_HALF_WEIGHT * (note.len() as f64 / NOTE_HALF_WEIGHT).ln_1p() / BYTES_A_WORD;
        self.notes.push(note.to_owned());
    }

    /// Each heading begins a note. Team updates are news of what others did.
    pub fn add_history(&mut self, history: &str) {
        let mut note = String::new();
        for line in history.split_inclusive('\n') {
            if line.starts_with('#') {
                self.add_note(&note);
                note.clear();
            }
            let opening = &line[..line.floor_char_boundary(48)];
            if !["📌", "Team update", "Team Update"].iter().any(|mark| opening.contains(mark)) {
                note.push_str(line);
            }
        }
        self.add_note(&note);
    }

    /// In words, each counted as far as it would be if it matched.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// Counts every word now, so that no query has to read the notes.
    pub fn index(&mut self) {
        for note in std::mem::take(&mut self.notes) {
            each_word(&note, |word, offset| {
                if let Some(term) = Term::of(word) {
                    *self.indexed.entry(term).or_default() += self.weight(offset);
                }
            });
        }
    }

    /// For each of the query's terms.
    pub fn uses(&self, query: &Query) -> Vec<f64> {
        let indexed = query.terms().iter().map(|term| self.indexed.get(&term.term));
        let mut uses: Vec<f64> = indexed.map(|uses| uses.copied().unwrap_or_default()).collect();
        for note in &self.notes {
            query.find(note, |term, offset| uses[term] += self.weight(offset));
        }
        uses
    }

    fn weight(&self, offset: usize) -> f64 {
        if self.fades { (1.0 + offset as f64 / NOTE_HALF_WEIGHT).recip() } else { 1.0 }
    }
}
