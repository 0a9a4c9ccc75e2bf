//! Shows a run while it goes on.

use super::summary;
use crate::Result;
use crate::cli::{Context, dashboard, ui};
use crate::engine::{Driver, Event, EventKind, GateResult, Run, RunState, StepStatus};

/// Drives a run with a line on stderr for each event. Ctrl-C stops it.
pub fn carry_out(cx: &Context, run: &Run) -> Result<RunState> {
    let ask = |question: &str| cx.confirm(question);
    let ask = cx.is_interactive().then_some(&ask as _);
    run.drive(&Driver { cancel: cx.cancel()?, on_event: &print, ask, wait_at_checkpoints: false })
}

/// Like [`carry_out`], but on the dashboard where there can be one.
pub fn show(cx: &Context, run: &Run, plain: bool) -> Result<RunState> {
    if !plain && dashboard::is_available(cx) {
        dashboard::drive(cx, run, &print)
    } else {
        carry_out(cx, run)
    }
}

fn print(event: &Event, state: &RunState) {
    // The summary has these.
    if matches!(
        event.kind,
        EventKind::Warning { .. } | EventKind::Ended { .. } | EventKind::Merged { .. }
    ) {
        return;
    }
    line(event, state).iter().for_each(ui::note);
    match &event.kind {
        EventKind::Created(origin) if origin.plan.steps.len() > 1 => {
            ui::note(summary::plan(&origin.plan.steps))
        }
        EventKind::StepEnded(ending) if !ending.added.is_empty() => {
            ui::note(summary::plan(&ending.added))
        }
        _ => {}
    }
}

pub fn line(event: &Event, state: &RunState) -> Option<String> {
    let text = event.kind.describe()?;
    let text = match &event.kind {
        EventKind::Said { .. } | EventKind::Did { .. } | EventKind::TurnStarted { .. } => {
            ui::dim(text)
        }
        EventKind::GateChecked { result: GateResult::Passed, .. } => ui::good(text),
        EventKind::GateChecked { .. } | EventKind::Warning { .. } => ui::caution(text),
        EventKind::StepEnded(ending) => match ending.status {
            StepStatus::Done => ui::good(text),
            StepStatus::Failed => ui::bad(text),
            _ => ui::caution(text),
        },
        _ => text,
    };
    let Some(step) = event.kind.step() else { return Some(text) };
    // The least leaves room for most of the steps that a plan will add.
    let widest = state.steps.iter().map(|step| step.id.as_str().len()).max();
    let width = widest.unwrap_or_default().clamp(8, 20);
    Some(format!("{}  {text}", ui::bold(format!("{step:width$}"))))
}
