//! `squad dashboard`

use crate::Result;
use crate::cli::{Context, Exit, dashboard, ui, work};
use crate::engine::{Run, RunStatus};
use crate::process::Cancel;

/// Watch a run, and answer its checkpoints
#[derive(clap::Args)]
#[command(
    alias = "attach",
    after_help = "Example:\n  squad run --detach \"Add a search page\"\n  squad dashboard"
)]
pub struct Args {
    /// The run, or part of its id [default: the newest unfinished]
    run: Option<String>,
    /// Print a line for each event, as it does without a terminal
    #[arg(long)]
    plain: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let run = Run::find(cx.workspace()?, args.run.as_deref())?;
    if !args.plain && dashboard::is_available(cx) {
        dashboard::attach(cx, &run)?;
    } else {
        follow(&run, cx.cancel()?)?;
    }
    work::conclude(cx, &run.state()?, &[]).map(|_| Exit::Done)
}

/// Prints events for as long as a process works on the run.
fn follow(run: &Run, cancel: &Cancel) -> Result<()> {
    let mut tail = run.tail()?;
    loop {
        let live = run.is_driven();
        for event in tail.poll()? {
            work::line(&event, tail.state()).iter().for_each(ui::note);
        }
        if !(live && tail.state().status == RunStatus::Running && cancel.sleep(5 * Cancel::POLL)) {
            return Ok(());
        }
    }
}
