//! Files as they were in earlier commits.
