//! Ralph.
