//! `squad report`.

use super::steer;
use crate::Result;
use crate::cli::{Context, Exit};

/// Print a run as Markdown, with a graph of its steps
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad report > run.md")]
pub struct Args {
    /// The run, or part of its id [default: the newest]
    run: Option<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let state = steer::pick(cx, args.run.as_deref(), |_| true)?.state()?;
    cx.answer(&serde_json::json!({ "run": state.summary(), "markdown": state.report() }), || {
        state.report()
    })
}
