//! Scores text against a query.
