//! `squad reject`.

use super::steer::{self, Carry};
use crate::cli::{Context, Exit};
use crate::engine::Control;
use crate::{Error, Result, StepId};

/// Send what waits at a checkpoint back, with a reason
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad reject --reason \"The spec leaves out refunds\"")]
pub struct Args {
    /// The run, or part of its id [default: the newest that waits]
    run: Option<String>,
    /// What must change. The member is given this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// Which step, if several wait
    #[arg(long)]
    step: Option<StepId>,
    #[command(flatten)]
    carry: Carry,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (run, steps) = steer::waiting(cx, args.run.as_deref(), args.step)?;
    let [step] = <[StepId; 1]>::try_from(steps).map_err(|steps| {
        let names: Vec<&str> = steps.iter().map(StepId::as_str).collect();
        Error::new(format!("several steps wait: {}", names.join(", "))).hint("name one with --step")
    })?;
    args.carry.after(cx, &run, [Control::Reject { step, reason: args.reason }])
}
