//! Setting up a team, and its pipelines and presets.
