//! A task or a search, ready to be looked for in much text.

use rustc_hash::FxHashMap;

use super::sieve::Sieve;
use super::terms::{Term, each_word};

/// A diff has thousands of terms. Those that it repeats most say what it is about.
const MAX_TERMS: usize = 200;

#[derive(Debug, Clone)]
pub struct QueryTerm {
    pub term: Term,
    /// As it was first written.
    pub word: String,
    /// How many terms come before its first use.
    pub position: usize,
    pub uses: usize,
}

#[derive(Debug, Clone)]
pub struct Query {
    terms: Vec<QueryTerm>,
    index: FxHashMap<Term, usize>,
    sieve: Box<Sieve>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        Self::keeping(text, |_| true)
    }

    /// A query of only the words of `text` that `keep` accepts.
    pub fn keeping(text: &str, keep: impl Fn(&str) -> bool) -> Self {
        let mut found: FxHashMap<Term, QueryTerm> = FxHashMap::default();
        let mut position = 0;
        each_word(text, |word, _| {
            if let Some(term) = Term::of(word).filter(|_| keep(word)) {
                let new = || QueryTerm { term, word: word.to_owned(), position, uses: 0 };
                found.entry(term).or_insert_with(new).uses += 1;
                position += 1;
            }
        });
        let mut terms: Vec<_> = found.into_values().collect();
        // The opening words stay whatever follows them: they are the title.
        terms.sort_by_key(|t| (t.position >= MAX_TERMS / 4, usize::MAX - t.uses, t.position));
        terms.truncate(MAX_TERMS);
        terms.sort_by_key(|term| term.position);

        let sieve = Box::new(Sieve::new(terms.iter().map(|term| term.word.as_str())));
        let index = terms.iter().enumerate().map(|(at, term)| (term.term, at)).collect();
        Self { terms, index, sieve }
    }

    /// In the order of their first use.
    pub fn terms(&self) -> &[QueryTerm] {
        &self.terms
    }

    /// Where `term` is in [`Self::terms`].
    pub fn index_of(&self, term: Term) -> Option<usize> {
        self.index.get(&term).copied()
    }

    /// Calls `found` with the term's index and the offset, for each use of a term in `text`.
    pub fn find(&self, text: &str, mut found: impl FnMut(usize, usize)) {
        let mut from = 0;
        while let Some(run) = self.sieve.next_run(text, from) {
            each_word(&text[run.clone()], |word, offset| {
                if let Some(index) = Term::of(word).and_then(|term| self.index_of(term)) {
                    found(index, run.start + offset);
                }
            });
            from = run.end;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::rank::terms::terms;

    #[test]
    fn a_long_query_keeps_its_opening_and_what_it_repeats() {
        let filler: String = (0..1000).map(|n| format!("w{n} ")).collect();
        let query = Query::new(&format!("refund {filler} ledger ledger once"));
        let has = |word| query.terms().iter().any(|term| term.word == word);
        assert!(has("refund") && has("ledger") && !has("once"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_sieve_misses_no_term(
            query in "([abAB1é字 ]|ies|ing|ed|s ){0,30}",
            text in "([abAB1é字— ]|ies|ing|ed|s |\\PC){0,200}",
        ) {
            let query = Query::new(&query);
            let mut found = Vec::new();
            query.find(&text, |index, _| found.push(index));
            let expected: Vec<_> = terms(&text).into_iter().filter_map(|t| query.index_of(t)).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
