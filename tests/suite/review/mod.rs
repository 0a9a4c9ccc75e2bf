//! Reviews and packs.

mod diff;
