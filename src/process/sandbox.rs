//! Confines a command to the folders that it needs.
