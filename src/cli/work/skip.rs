//! `squad skip`.

use super::steer::{self, Carry};
use crate::cli::{Context, Exit};
use crate::engine::Control;
use crate::{Result, StepId};

/// Pass over a step, and carry the run on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad skip docs")]
pub struct Args {
    /// The step's id
    step: StepId,
    /// The run, or part of its id [default: the newest in which that step is not over]
    run: Option<String>,
    #[command(flatten)]
    carry: Carry,
}

pub fn run(Args { step, run, carry }: Args, cx: &Context) -> Result<Exit> {
    let run = steer::pick(cx, run.as_deref(), |state| {
        state.step(&step).is_some_and(|step| !step.status.is_settled())
    })?;
    carry.after(cx, &run, [Control::Skip { step }])
}
