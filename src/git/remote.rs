//! Fetching from and pushing to a remote.
