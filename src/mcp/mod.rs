//! The team as a Model Context Protocol server.
