//! Okapi BM25 over the uses of a query's terms.

/// The two constants of BM25.
#[derive(Debug, Clone, Copy)]
pub struct Bm25 {
    /// `k1`: how long repeats of a term go on adding to the score.
    pub saturation: f32,
    /// `b`: how far a long text is marked down, from 0 to 1.
    pub length_penalty: f32,
}

/// How often each of a query's terms occurs in each of a series of texts.
#[derive(Debug, Clone)]
pub struct Matches {
    terms: usize,
    lengths: Vec<usize>,
    cells: Vec<Cell>,
}

#[derive(Debug, Clone, Copy)]
struct Cell {
    text: u32,
    term: u16,
    uses: u16,
}

impl Matches {
    /// For a query of that many terms.
    pub fn new(terms: usize) -> Self {
        Self { terms, lengths: Vec::new(), cells: Vec::new() }
    }

    /// Adds the next text: its length in any one unit, and a term's index for each use.
    pub fn push(&mut self, length: usize, uses: impl IntoIterator<Item = usize>) {
        let (text, start) = (self.lengths.len() as u32, self.cells.len());
        self.lengths.push(length);
        for term in uses.into_iter().map(|term| term as u16) {
            match self.cells[start..].iter_mut().find(|cell| cell.term == term) {
                Some(cell) => cell.uses = cell.uses.saturating_add(1),
                None => self.cells.push(Cell { text, term, uses: 1 }),
            }
        }
    }

    /// Adds the texts of `other` after these.
    pub fn append(&mut self, other: Self) {
        let before = self.lengths.len() as u32;
        self.lengths.extend(other.lengths);
        self.cells
            .extend(other.cells.iter().map(|&cell| Cell { text: cell.text + before, ..cell }));
    }

    /// What each term is worth. A rare term is worth more, as usual. So is one that recurs in the
    /// texts that have it: that tells a topic from a word that is merely uncommon.
    pub fn term_weights(&self) -> Vec<f32> {
        let mut totals = vec![(0.0_f32, 0.0_f32); self.terms];
        for cell in &self.cells {
            let (texts, uses) = &mut totals[usize::from(cell.term)];
            *texts += 1.0;
            *uses += f32::from(cell.uses);
        }
        let weight = |(texts, uses): (f32, f32)| {
            let recurrence = (0.5 + uses / texts.max(1.0)).ln().clamp(0.4, 1.0);
            rarity(texts, self.lengths.len() as f32) * recurrence
        };
        totals.into_iter().map(weight).collect()
    }

    /// Each text's score as a share of the best one. A text without a match has 0.
    pub fn scores(&self, bm25: Bm25, term_weights: &[f32]) -> Vec<f32> {
        let Bm25 { saturation, length_penalty } = bm25;
        let mean = self.lengths.iter().sum::<usize>().max(1) as f32 / self.lengths.len() as f32;
        let mut scores = vec![0.0; self.lengths.len()];
        for cell in &self.cells {
            let (text, uses) = (cell.text as usize, f32::from(cell.uses));
            let length = 1.0 - length_penalty + length_penalty * self.lengths[text] as f32 / mean;
            scores[text] +=
                term_weights[usize::from(cell.term)] * uses / (uses + saturation * length);
        }
        relative_to_best(scores)
    }
}

/// The inverse document frequency of a term that `having` of `all` texts have.
pub fn rarity(having: f32, all: f32) -> f32 {
    ((all - having + 0.5) / (having + 0.5)).ln_1p()
}

/// Scales scores so that the best is 1, unless all are 0.
pub fn relative_to_best(mut scores: Vec<f32>) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= best);
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(texts: &[(usize, &[usize])]) -> Vec<f32> {
        let mut matches = Matches::new(2);
        texts.iter().for_each(|(length, uses)| matches.push(*length, uses.iter().copied()));
        matches.scores(Bm25 { saturation: 1.2, length_penalty: 0.75 }, &matches.term_weights())
    }

    #[test]
    fn a_rare_term_beats_a_common_one() {
        let scores = scores(&[(9, &[0]), (9, &[0]), (9, &[1]), (9, &[])]);
        assert!(scores[2] == 1.0 && scores[0] < 1.0 && scores[3] == 0.0, "{scores:?}");
    }

    #[test]
    fn a_short_text_beats_a_long_one() {
        let scores = scores(&[(90, &[0]), (9, &[0])]);
        assert!(scores[1] > scores[0]);
    }
}
