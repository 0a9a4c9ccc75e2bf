//! Reviews, their records, and whether their findings were addressed.
