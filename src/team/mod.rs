//! The roster, charters, skills, presets and packs.

pub mod packs;
