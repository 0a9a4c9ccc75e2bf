//! What the team knows: entries, the Scribe, nap, search and briefs.

pub mod recall;
