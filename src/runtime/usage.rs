//! Tokens and money, where an unknown price is never zero.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Not counting `cached_tokens`.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Input that was read from the provider's cache.
    pub cached_tokens: u64,
    /// US dollars for the part whose price is known.
    pub known_cost: f64,
    /// Whether some of it has no known price.
    pub unpriced: bool,
}

impl Usage {
    /// The tokens that count against a cap.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The whole cost, if all of it is known.
    pub fn cost(&self) -> Option<f64> {
        (!self.unpriced).then_some(self.known_cost)
    }

    /// `$0.12`, `$0.12 + unknown` or `unknown`.
    pub fn cost_label(&self) -> String {
        let digits = if self.known_cost > 0.0 && self.known_cost < 0.01 { 4 } else { 2 };
        match self.unpriced {
            true if self.known_cost == 0.0 => "unknown".into(),
            true => format!("${:.digits$} + unknown", self.known_cost),
            false => format!("${:.digits$}", self.known_cost),
        }
    }

    /// `950`, `12.3k` or `1.2M`.
    pub fn tokens_label(&self) -> String {
        match self.tokens() {
            few @ ..1_000 => few.to_string(),
            some @ ..1_000_000 => format!("{:.1}k", some as f64 / 1e3),
            many => format!("{:.1}M", many as f64 / 1e6),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.known_cost += more.known_cost;
        self.unpriced |= more.unpriced;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tokens() {
            0 => write!(f, "cost {}", self.cost_label()),
            _ => write!(f, "{} tokens, cost {}", self.tokens_label(), self.cost_label()),
        }
    }
}
