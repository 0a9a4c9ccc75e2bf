//! What the team knows: entries, the Scribe, nap, search and briefs.
//!
//! An entry starts as a file in an inbox. The Scribe folds it into `decisions.md` or a history, and
//! nap moves it on to an archive. It keeps its id and its text all the way.

mod budget;
pub mod check;
mod copies;
pub mod core_context;
pub mod diff;
pub mod entry;
pub mod git_setup;
mod index;
mod load;
pub mod merge;
mod past;
mod pin;
mod place;
pub mod recall;
mod record;
#[cfg(test)]
mod samples;
mod tidy;
mod upgrade;
mod why;

pub use budget::{Budget, budgets, kib};
pub use entry::{Date, Document, Entry, EntryId};
pub use load::{Memory, pending};
pub use pin::{Pinned, pin};
pub use place::{DECISIONS, LOG_FOLDERS, Place, Scope, Shelf};
pub use record::{Decision, decide, learn, rescue};
pub use tidy::{
    Compaction, Held, NapOptions, NapReport, RollUp, ScribeReport, Skipped, Tension, nap, scribe,
    scribe_on_arrival,
};
pub use upgrade::{Edit, Upgrade, upgrade};
pub use why::{Event, Provenance, why};
