//! Matching text against a query, for routing, briefs and search alike.
//!
//! There is no index to go stale. A [`Query`] reads the text itself and stems only the words that
//! begin like one of its own, which is fast enough for megabytes.

mod bm25;
mod query;
mod sieve;
pub mod terms;
pub mod tokens;

pub use bm25::{Bm25, Matches, rarity, relative_to_best};
pub use query::{Query, QueryTerm};
