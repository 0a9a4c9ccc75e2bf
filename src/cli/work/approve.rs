//! `squad approve`.

use super::steer::{self, Carry, Limits};
use crate::cli::{Context, Exit};
use crate::engine::Control;
use crate::{Result, StepId};

/// Approve what waits at a checkpoint, and carry the run on
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squad approve\n  squad approve --merge\n  squad approve 042k7f --step spec"
)]
pub struct Args {
    /// The run, or part of its id [default: the newest that waits]
    run: Option<String>,
    /// Only this step, if several wait
    #[arg(long)]
    step: Option<StepId>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    carry: Carry,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (run, steps) = steer::waiting(cx, args.run.as_deref(), args.step)?;
    run.reconfigure(|options| args.limits.configure(options))?;
    args.carry.after(cx, &run, steps.into_iter().map(|step| Control::Approve { step }))
}
