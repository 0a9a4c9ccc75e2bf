//! What tokens cost, for runtimes that report only counts.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Result;
use crate::config::Config;
use crate::config::keys::runtime::{MODEL_PRICES, Price};
use crate::runtime::Usage;

/// Makers' list prices for a million tokens: input, output, cache read and cache write. They are
/// the base rates in the models.dev catalogue that OpenCode 1.19.5 ships, without long-context rates.
const LIST: &[(&str, [f64; 4])] = &[
    ("claude-fable-5-1", [10.0, 50.0, 0.25, 12.5]),
    ("claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25]),
    ("claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125]),
    ("claude-opus-4-8", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-5", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-5-5", [4.0, 20.0, 0.2, 5.0]),
    ("claude-sonnet-4-6", [3.0, 15.0, 0.3, 3.75]),
    ("claude-sonnet-5", [2.0, 10.0, 0.2, 2.5]),
    ("claude-sonnet-5-5", [2.0, 10.0, 0.1, 2.5]),
    ("deepseek-flash", [0.15, 0.6, 0.003, 0.15]),
    ("deepseek-v4-pro", [0.66, 1.98, 0.022, 0.66]),
    ("gemini-2.5-flash", [0.3, 2.5, 0.03, 0.3]),
    ("gemini-2.5-pro", [1.25, 10.0, 0.125, 1.25]),
    ("gemini-3.1-pro-preview", [2.0, 12.0, 0.2, 2.0]),
    ("gemini-3.5-flash-lite", [0.3, 2.5, 0.03, 0.3]),
    ("gemini-3.8-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini-4-argon", [2.0, 10.0, 0.1, 2.0]),
    ("gpt-5.4", [2.5, 15.0, 0.25, 2.5]),
    ("gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75]),
    ("gpt-5.5", [5.0, 30.0, 0.5, 5.0]),
    ("gpt-6-astra", [10.0, 50.0, 1.0, 12.5]),
    ("gpt-6-luna", [0.1, 0.5, 0.01, 0.125]),
    ("gpt-6.1-sol", [2.0, 10.0, 0.1, 2.5]),
    ("gpt-6.1-terra", [1.0, 5.0, 0.05, 1.25]),
    ("grok-4.7", [2.0, 6.0, 0.5, 2.0]),
    ("grok-build-0.1", [1.0, 2.0, 0.2, 1.0]),
    ("mistral-large-4", [1.36, 4.18, 0.14, 1.36]),
    ("mistral-small-2603", [0.15, 0.6, 0.015, 0.15]),
];

/// Any other figure is unknown. A negative one would lift a cap, and a sum of vast ones is infinite,
/// which a journal cannot hold.
const CREDIBLE_COST: Range<f64> = 0.0..1e9;

/// Counts as most APIs give them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tokens {
    /// All input, the two cached parts included.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    pub fn at(self, price: Option<Price>) -> Usage {
        let uncached = self.input.saturating_sub(self.cache_read);
        let cost = price.map(|price| {
            let parts = [
                (uncached.saturating_sub(self.cache_write), price.input),
                (self.cache_write, price.cache_write.unwrap_or(price.input)),
                (self.cache_read, price.cached.unwrap_or(price.input)),
                (self.output, price.output),
            ];
            parts.iter().map(|&(tokens, rate)| tokens as f64 * rate.max(0.0) / 1e6).sum()
        });
        Usage {
            input_tokens: uncached,
            output_tokens: self.output,
            cached_tokens: self.cache_read,
            known_cost: cost.unwrap_or(0.0),
            unpriced: cost.is_none(),
        }
    }

    /// For a runtime that says what it cost.
    pub fn costing(self, cost: Option<f64>) -> Usage {
        let cost = cost.filter(|dollars| CREDIBLE_COST.contains(dollars));
        Usage { known_cost: cost.unwrap_or(0.0), unpriced: cost.is_none(), ..self.at(None) }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Prices {
    users: BTreeMap<String, Price>,
}

impl Prices {
    pub fn load(config: &Config) -> Result<Self> {
        Ok(Self { users: config.get(&MODEL_PRICES)? })
    }

    /// The user's price for a model. It holds wherever the model runs.
    pub fn users(&self, model: &str) -> Option<Price> {
        self.users.get(model).copied()
    }

    /// The price of a model at its maker's own API.
    pub fn at_maker(&self, model: &str) -> Option<Price> {
        self.users(model).or_else(|| {
            let &(_, [input, output, read, write]) =
                LIST.iter().find(|(name, _)| *name == model)?;
            Some(Price { input, output, cached: Some(read), cache_write: Some(write) })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_has_its_rate_and_an_unknown_model_has_none() {
        let tokens = Tokens {
            input: 3_000_000,
            cache_read: 1_000_000,
            cache_write: 1_000_000,
            output: 1_000_000,
        };
        let usage = tokens.at(Prices::default().at_maker("claude-haiku-4-5"));
        assert_eq!((usage.input_tokens, usage.cached_tokens), (2_000_000, 1_000_000));
        assert_eq!(usage.cost_label(), "$7.35");
        assert_eq!(tokens.at(Prices::default().at_maker("claude-next")).cost(), None);
    }
}
