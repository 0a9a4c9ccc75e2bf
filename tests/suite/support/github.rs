//! A fake GitHub.
