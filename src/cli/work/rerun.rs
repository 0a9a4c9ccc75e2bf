//! `squad rerun`.

use super::steer::{self, Carry};
use crate::cli::{Context, Exit};
use crate::engine::Control;
use crate::{Result, StepId};

/// Do a step again, and all the steps that need it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad rerun test")]
pub struct Args {
    /// The step's id
    step: StepId,
    /// The run, or part of its id [default: the newest with that step]
    run: Option<String>,
    #[command(flatten)]
    carry: Carry,
}

pub fn run(Args { step, run, carry }: Args, cx: &Context) -> Result<Exit> {
    let run = steer::pick(cx, run.as_deref(), |state| state.step(&step).is_some())?;
    carry.after(cx, &run, [Control::Rerun { step }])
}
