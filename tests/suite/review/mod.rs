//! Reviews and packs.
