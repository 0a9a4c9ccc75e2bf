//! MCP, the dashboard and chat.
