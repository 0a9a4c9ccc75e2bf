//! `squad mcp`

use crate::Result;
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui};
use crate::mcp::{Server, ToolNames};

/// Serve the team's tools to an agent, over stdio
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  claude mcp add squad -- squad mcp\n\n`squad init --for AGENT` sets this up for the project."
)]
pub struct Args {
    #[command(flatten)]
    agent: RuntimeFlags,
}

pub fn run(args: Args, names: ToolNames, cx: &Context) -> Result<Exit> {
    if cx.is_interactive() {
        ui::hint("this waits for an MCP client on stdin; `squad init --for AGENT` connects one");
    }
    let agent = args.agent.preferences(cx)?;
    Server { env: cx.env.clone(), location: cx.location.clone(), agent, names }.serve()?;
    Ok(Exit::Done)
}
