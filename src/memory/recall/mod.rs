//! Getting memory back out: a brief for a task, and search.
//!
//! Both read the files afresh, pending entries and archives included, and rank them with
//! [`crate::rank`]. Entries become [`document`]s, documents are cut into [`passage`]s, passages get
//! a [`score`], and a [`selection`] takes the most valuable ones that fit.

mod brief;
mod cues;
mod document;
mod passage;
mod pins;
mod score;
mod search;
mod selection;

pub use brief::{Brief, BriefRequest, Section, brief, rules_for};
pub use document::{Citation, Kind};
pub use pins::{PinLoad, pin_load};
pub use search::{Hit, search};
pub use selection::Quote;

#[cfg(test)]
mod tests;
