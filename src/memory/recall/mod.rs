//! Briefs and search.
