//! Pinned rules, which every brief holds in full for as long as they fit their share of it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::document::{self, Document, Kind};
use super::passage;
use super::selection::fingerprint;
use crate::memory::Memory;
use crate::rank::tokens::estimate;

/// The most of a brief that pinned rules may take, in per cent.
pub const PINS_SHARE: usize = 40;

/// The pinned decisions against their share of a brief.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct PinLoad {
    pub rules: usize,
    pub tokens: usize,
    pub limit: usize,
}

impl PinLoad {
    /// Whether briefs hold only the pinned rules that are nearest to their task.
    pub fn is_over(&self) -> bool {
        self.tokens > self.limit
    }
}

pub fn pin_load(memory: &Memory, budget: usize) -> PinLoad {
    let pins =
        document::of_memory(memory, |document| document.pinned && document.kind == Kind::Decision);
    PinLoad {
        rules: pins.len(),
        tokens: estimate(&render(&pins)),
        limit: budget / 100 * PINS_SHARE,
    }
}

/// Every passage of each rule, and a rule that is on file twice only once.
pub fn render<'a>(pins: impl IntoIterator<Item = &'a Document<'a>>) -> String {
    let mut text = String::new();
    let mut seen = FxHashSet::default();
    for pin in pins {
        let quoted = passage::quote(&pin.passages());
        if seen.insert((fingerprint(pin.title()), fingerprint(&quoted))) {
            text += &pin.header();
            text += &quoted;
        }
    }
    text
}
