//! `squad stop`.

use std::time::Duration;

use super::{steer, summary};
use crate::cli::{Context, Exit};
use crate::engine::Control;
use crate::process::Cancel;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(60);

/// End a run's agents, and keep their work so far
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad stop")]
pub struct Args {
    /// The run, or part of its id [default: the newest that is running]
    run: Option<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let run = steer::running(cx, args.run.as_deref())?;
    if !run.is_driven() {
        return Err(steer::nothing("nothing is running", args.run.as_deref(), &run.state()?));
    }
    run.control(&steer::user_name(cx), Control::Stop)?;
    let patience = Cancel::default().with_timeout(PATIENCE);
    while run.is_driven() {
        if !patience.sleep(Cancel::POLL) {
            return Err(Error::new(format!("run {} was asked to stop, and has not yet", run.id())));
        }
    }
    summary::conclude(cx, &run.state()?, &[]).map(|_| Exit::Done)
}
