//! `squad review`.

mod list;
mod output;
mod resolve;
mod run;
mod show;
mod templates;

use crate::Result;
use crate::cli::{Context, Exit, ui, work};
use crate::engine::{Driver, Event, EventKind, Run, RunState, StepState};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Review the changes on this branch, uncommitted ones included
    #[command(
        after_help = "Examples:\n  squad review code\n  squad review code --diff main --format sarif --output review.sarif"
    )]
    Code(run::Code),
    /// Review a design against its architecture
    #[command(
        visible_alias = "slice",
        after_help = "Example:\n  squad review design docs/cache.md --against docs/architecture.md"
    )]
    Design(run::Documents),
    /// Review a task plan against its design
    #[command(
        after_help = "Example:\n  squad review tasks docs/cache-tasks.md --against docs/cache.md"
    )]
    Tasks(run::Documents),
    Run(run::Any),
    Resolve(resolve::Args),
    List(list::Args),
    Show(show::Args),
    Templates(templates::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Code(args) => run::run(args.into(), cx),
            Self::Design(args) => run::run(args.with_template("design"), cx),
            Self::Tasks(args) => run::run(args.with_template("tasks"), cx),
            Self::Run(args) => run::run(args, cx),
            Self::Resolve(args) => resolve::run(args, cx),
            Self::List(args) => list::run(args, cx),
            Self::Show(args) => show::run(args, cx),
            Self::Templates(args) => templates::run(args, cx),
        }
    }
}

/// Runs a reviewer or a judge. What it says is shown afterwards, so only `verbose` echoes it.
fn consult(cx: &Context, run: &Run, verbose: bool) -> Result<RunState> {
    let on_event = |event: &Event, state: &RunState| {
        if let EventKind::TurnStarted { step, .. } = &event.kind {
            let what = event.kind.describe().unwrap_or_default();
            ui::note(ui::dim(if state.steps.len() > 1 { format!("{step}: {what}") } else { what }));
        }
    };
    let state = match verbose {
        true => work::carry_out(cx, run)?,
        false => run.drive(&Driver { on_event: &on_event, ..Driver::quiet(cx.cancel()?) })?,
    };
    if state.steps.iter().any(StepState::is_rehearsal) {
        ui::warn("this is a rehearsal on the mock runtime: no model has read anything");
    }
    Ok(state)
}
