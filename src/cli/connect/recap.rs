//! `squad recap`, which Claude Code runs after it compacts a conversation.

use serde_json::json;

use crate::Result;
use crate::cli::{Context, Exit};
use crate::mcp::runs;

/// Print the pinned rules and the unfinished runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad recap")]
pub struct Args {}

pub fn run(_: Args, cx: &Context) -> Result<Exit> {
    let text = runs::recap(cx.workspace()?)?;
    cx.answer(&json!({ "text": text }), || text.clone())
}
