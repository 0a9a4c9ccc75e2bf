//! What is shown before a run and after it.

use std::collections::HashSet;

use crate::cli::{Context, Exit, ui};
use crate::clock::Span;
use crate::engine::{RunState, RunStatus, Start, StepState, StepStatus};
use crate::plan::{Checkpoint, Duty, Step};
use crate::{Result, StepId, text};

/// Who gets what.
pub fn plan(steps: &[Step]) -> String {
    let names = |ids: &[StepId]| {
        text::clip(&ids.iter().map(StepId::as_str).collect::<Vec<_>>().join(", "), 60).into_owned()
    };
    let has_one_reason = steps.len() > 1 && steps.iter().all(|step| step.why == steps[0].why);
    let rows = steps.iter().flat_map(|step| {
        let sent_back =
            step.review().map(|review| names(&review.on_reject)).filter(|names| !names.is_empty());
        let notes = [
            Some(text::headline(&step.why, 240)).filter(|why| !why.is_empty() && !has_one_reason),
            (!step.needs.is_empty()).then(|| format!("after {}", names(&step.needs))),
            step.after_failure.then(|| "only after a failure".into()),
            sent_back.map(|names| format!("can send back {names}")),
            (step.checkpoint != Checkpoint::Never).then(|| "checkpoint".into()),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let task = if step.duty == Duty::Plan {
            "Plan the work; a test and a review follow it".into()
        } else {
            text::headline(&step.task, 72)
        };
        let first = [format!("  {}", ui::bold(&step.id)), ui::code(&step.actor), task];
        std::iter::once(first)
            .chain((!notes.is_empty()).then(|| [String::new(), String::new(), ui::dim(notes)]))
    });
    ui::table(rows)
}

pub fn status(status: RunStatus) -> String {
    match status {
        RunStatus::Done => ui::good(status),
        RunStatus::Failed => ui::bad(status),
        RunStatus::Running | RunStatus::Waiting | RunStatus::Stopped => ui::caution(status),
    }
}

/// Prints how a run stands and what to do next, and gives the exit code for it. The warnings that
/// the user has been `told` are not repeated.
pub fn conclude(cx: &Context, state: &RunState, told: &[String]) -> Result<Exit> {
    state.warnings.iter().filter(|warning| !told.contains(warning)).for_each(ui::warn);
    cx.answer(&state.summary(), || render(state))?;
    if !cx.json {
        next_steps(state).iter().for_each(ui::hint);
    }
    Ok(match state.status {
        RunStatus::Done if state.origin.options.merge && state.merged_into.is_none() => {
            Exit::Failed
        }
        RunStatus::Done => Exit::Done,
        RunStatus::Waiting => Exit::Waiting,
        RunStatus::Failed | RunStatus::Stopped | RunStatus::Running => Exit::Failed,
    })
}

fn render(state: &RunState) -> String {
    let summary = state.summary();
    let replies: Vec<&StepState> = replies(state).collect();
    let reply = |step: &&StepState| match replies.len() {
        1 => format!("{}\n", step.reply.trim()),
        _ => format!(
            "{}\n{}\n",
            ui::bold(format!("{} ({}):", step.id, step.actor)),
            step.reply.trim()
        ),
    };
    let mut parts: Vec<String> = replies.iter().map(reply).collect();
    if state.steps.len() > 1 {
        let row = |step: &StepState| {
            let (verdict, time) =
                (step.verdict.map(|v| v.to_string()), step.duration().map(|span| span.to_string()));
            [
                format!("  {}", step.id),
                step.actor.to_string(),
                step.status.to_string(),
                verdict.unwrap_or_default(),
                time.map(ui::dim).unwrap_or_default(),
            ]
        };
        parts.push(ui::table(state.steps.iter().map(row)));
    }
    let time = Span::between(state.created, state.updated);
    let verb = if state.status == RunStatus::Failed { "" } else { "is " };
    parts.push(format!(
        "Run {} {verb}{} after {time}; {}.",
        ui::bold(summary.id),
        status(state.status),
        summary.usage
    ));
    parts.extend(summary.cause.map(|cause| format!("Cause: {cause}")));
    parts.extend(
        summary.mock.then(|| {
            ui::caution("This was a rehearsal on the mock runtime: no model did any work.")
        }),
    );
    parts.extend(match (summary.merged_into, summary.branch) {
        (Some(into), _) => Some(format!("Merged into {}.", ui::code(into))),
        (None, Some(_)) if state.steps.iter().any(is_held) => {
            Some("Its unfinished changes are set aside, and it will go on from them.".to_owned())
        }
        (None, Some(_)) if changed_nothing(state) && state.status == RunStatus::Waiting => {
            Some("No step has changed a file yet.".to_owned())
        }
        // A warning may be about changes that are somewhere else.
        (None, Some(branch)) if changed_nothing(state) && !state.warnings.is_empty() => {
            Some(format!("There is no work on {}.", ui::code(branch)))
        }
        (None, Some(branch)) if changed_nothing(state) => {
            Some(format!("No step changed a file. The run's log is on {}.", ui::code(branch)))
        }
        (None, Some(branch)) => Some(format!("The work is on {}.", ui::code(branch))),
        (None, None) => (state.origin.options.start == Start::InPlace)
            .then(|| "Any changes are in this checkout, uncommitted.".to_owned()),
    });
    parts.join("\n")
}

fn changed_nothing(state: &RunState) -> bool {
    state.status != RunStatus::Running && !state.has_changes()
}

fn is_held(step: &StepState) -> bool {
    step.held.is_some() && !step.status.is_settled()
}

/// The replies that the user is waiting to read: those at a checkpoint, or the final ones.
fn replies(state: &RunState) -> impl Iterator<Item = &StepState> {
    let needed: HashSet<&StepId> = state.plan().steps.iter().flat_map(|step| &step.needs).collect();
    let is_wanted = move |step: &&StepState| match step.status {
        StepStatus::Waiting => true,
        StepStatus::Done => state.status == RunStatus::Done && !needed.contains(&step.id),
        StepStatus::Failed => step.verdict.is_some(),
        _ => false,
    };
    state.steps.iter().filter(is_wanted).filter(|step| !step.reply.trim().is_empty())
}

fn next_steps(state: &RunState) -> Vec<String> {
    let (id, base) = (state.origin.id.short(), state.origin.base.short());
    let branch = state
        .origin
        .branch
        .as_ref()
        .filter(|_| state.merged_into.is_none() && !changed_nothing(state));
    let look = branch.map(|branch| format!("`git diff {base} {branch}` shows the work"));
    let next = match state.status {
        RunStatus::Done => branch.map(|branch| format!("`git merge {branch}` takes it")),
        RunStatus::Waiting => Some(format!(
            "`squad approve {id}` goes on, and `squad reject {id} --reason TEXT` sends it back"
        )),
        RunStatus::Failed | RunStatus::Stopped => {
            Some(format!("`squad log {id}` tells what happened, and `squad resume {id}` goes on"))
        }
        RunStatus::Running => {
            Some(format!("another process is carrying it on; `squad stop {id}` ends it"))
        }
    };
    look.into_iter().chain(next).collect()
}
