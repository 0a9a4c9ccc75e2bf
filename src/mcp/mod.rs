//! The team as MCP tools, for members inside a run and for the user's own agent.

pub mod hosts;
pub mod runs;
mod server;
mod tools;

pub use server::{Server, ToolNames};
