//! The one way to change files that exist.
