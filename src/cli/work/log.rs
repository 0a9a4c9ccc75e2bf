//! `squad log`.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{progress, steer, summary};
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::engine::{Event, Run, RunState};

/// List the runs, or show what happened in one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad log\n  squad log 042k7f --follow")]
pub struct Args {
    /// The run, or part of its id
    run: Option<String>,
    /// Keep printing until the run ends. With --json, one event a line
    #[arg(long, short)]
    follow: bool,
    /// How many runs to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    if args.run.is_none() && !args.follow {
        return list(cx, args.limit);
    }
    let run = steer::running(cx, args.run.as_deref())?;
    let mut journal = run.tail()?;
    if !args.follow {
        let events = journal.poll()?;
        return cx.answer(&serde_json::json!({ "events": events }), || {
            events.iter().map(|event| line(event, journal.state())).collect()
        });
    }
    loop {
        let was_driven = run.is_driven();
        for event in journal.poll()? {
            cx.answer(&event, || line(&event, journal.state()))?;
        }
        if !was_driven {
            return Ok(Exit::Done);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn local(time: Timestamp, form: &str) -> String {
    ui::dim(time.to_zoned_datetime(TimeZone::system()).strftime(form))
}

fn line(event: &Event, state: &RunState) -> String {
    progress::line(event, state)
        .map(|line| format!("{} {line}\n", local(event.at, "%H:%M:%S")))
        .unwrap_or_default()
}

fn list(cx: &Context, limit: usize) -> Result<Exit> {
    let states = states(Run::list(cx.workspace()?)?.into_iter().take(limit));
    let summaries: Vec<_> = states.iter().map(RunState::summary).collect();
    cx.answer(&serde_json::json!({ "runs": summaries }), || {
        let row = |state: &RunState| {
            [
                ui::code(state.origin.id.short()),
                local(state.created, "%b %d %H:%M"),
                summary::status(state.status),
                state.title(),
            ]
        };
        if states.is_empty() { "No runs yet.".into() } else { ui::table(states.iter().map(row)) }
    })
}

/// One damaged journal does not hide the others.
fn states(runs: impl IntoIterator<Item = Run>) -> Vec<RunState> {
    runs.into_iter()
        .filter_map(|run| run.state().inspect_err(|error| ui::warn(error)).ok())
        .collect()
}
