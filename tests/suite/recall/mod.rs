//! Routing, briefs and search.
