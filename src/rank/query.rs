//! A task or a search, ready to be looked for in much text.

use rustc_hash::FxHashMap;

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
    /// For each first letter, a bit for each second letter with which a term begins.
    openings: [u32; 32],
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

        let mut openings = [0; 32];
        for term in &terms {
            if let [first, second, ..] = *deunicode::deunicode(&term.word).as_bytes() {
                openings[usize::from(first % 32)] |= 1 << (second % 32);
            }
        }
        let index = terms.iter().enumerate().map(|(at, term)| (term.term, at)).collect();
        Self { terms, index, openings }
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
        each_word(text, |word, offset| {
            if self.may_hold(word)
                && let Some(index) = Term::of(word).and_then(|term| self.index_of(term))
            {
                found(index, offset);
            }
        });
    }

    /// The low five bits of an ASCII letter are the same in both cases.
    #[inline]
    fn may_hold(&self, word: &str) -> bool {
        let [first, second, ..] = *word.as_bytes() else { return false };
        !(first | second).is_ascii()
            || self.openings[usize::from(first % 32)] & (1 << (second % 32)) != 0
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
        fn the_shortcut_misses_no_term(text in "([a-eA-Cisdy1éÆ결字— ]|\\PC){0,60}") {
            let mut uses = 0;
            Query::new(&text).find(&text, |_, _| uses += 1);
            prop_assert_eq!(uses, terms(&text).len());
        }
    }
}
