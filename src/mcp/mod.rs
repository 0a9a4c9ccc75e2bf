//! The team as MCP tools, for members inside a run and for the user's own agent.

pub mod hosts;
