//! `squad review resolve`.

use std::cell::Cell;

use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui};
use crate::engine::{Options, Run, RunStatus};
use crate::plan::Plan;
use crate::review::{self, Answer, Judged, Resolution, Saved, Settled};
use crate::{Error, Result};

/// Say whether a review's findings have been fixed, and exit 0 only if all have
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review resolve")]
pub struct Args {
    /// The review's id, a part of the id, or its file [default: the newest]
    review: Option<String>,
    /// Compare the working tree with this revision [default: what was reviewed]
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Call no model, and settle only what needs none
    #[arg(long)]
    no_judge: bool,
    #[command(flatten)]
    runtime: RuntimeFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let saved = Saved::find(workspace, args.review.as_deref())?;
    // The record keeps why a judge failed, and what to do about it is for here and now.
    let hints = Cell::new(Vec::new());
    let judge = |plan: Plan| {
        let agent = args.runtime.preferences(cx)?;
        let options = Options::for_replies(agent);
        let state = Run::create(workspace, plan, options)
            .and_then(|run| super::consult(cx, &run, false))
            .inspect_err(|error| hints.set(error.hints().to_vec()))?;
        match state.steps.into_iter().next().filter(|_| state.status == RunStatus::Done) {
            Some(step) => Ok(Answer { reply: step.reply, model: step.model.or(step.runtime) }),
            None => Err(Error::new(state.cause.unwrap_or_else(|| state.status.to_string()))),
        }
    };
    let judge = (!args.no_judge).then_some::<review::Judge<'_>>(&judge);
    let settled = review::resolve(workspace, &saved, args.since.as_deref(), judge)?;
    cx.answer(&settled, || render(&settled))?;
    ui::note(ui::dim(format_args!("Saved as {}", crate::cli::review::shown(cx, &settled.path))));
    hints.take().iter().for_each(ui::hint);
    Ok(if settled.resolution == Resolution::Addressed { Exit::Done } else { Exit::Failed })
}

fn render(settled: &Settled) -> String {
    let resolution = match settled.resolution {
        Resolution::Addressed => ui::good(settled.resolution),
        Resolution::Unaddressed => ui::bad(settled.resolution),
        Resolution::Unknown => ui::caution(settled.resolution),
    };
    let row = |Judged { id, summary, status, note }: &Judged| {
        [
            id.clone(),
            status.to_string(),
            summary.clone(),
            if note.is_empty() { String::new() } else { ui::dim(note) },
        ]
    };
    format!("{resolution}  {}\n{}", settled.reason, ui::table(settled.findings.iter().map(row)))
}
