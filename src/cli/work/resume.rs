//! `squad resume`.

use super::steer::{self, Carry, Limits};
use crate::Result;
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit};
use crate::engine::Run;

/// Carry on a run that stopped or failed, without repeating a finished step
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad resume\n  squad resume 042k7f --max-cost 10")]
pub struct Args {
    /// The run, or part of its id [default: the newest unfinished]
    run: Option<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    carry: Carry,
    #[command(flatten)]
    runtime: RuntimeFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let run = Run::find(cx.workspace()?, args.run.as_deref())?;
    let agent = args.runtime.preferences(cx)?;
    run.reconfigure(|options| {
        args.limits.configure(options);
        steer::change_agent(options, agent);
    })?;
    args.carry.on(cx, &run)
}
