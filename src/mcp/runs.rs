//! Runs as a conversation handles them: started in the background, and told of in a few lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::engine::{self, Control, Options, Run, RunState, RunStatus, Start, StepStatus};
use crate::memory::recall;
use crate::runtime::Preferences;
use crate::{Error, Result, StepId, Workspace, plan, text};

const LISTED_RUNS: usize = 5;
const LISTED_STEPS: usize = 30;
const REPLY_BYTES: usize = 3_000;
const RECAP_TOKENS: usize = 1_500;

pub struct Request<'a> {
    pub goal: &'a str,
    pub member: Option<&'a str>,
    pub pipeline: Option<&'a str>,
    pub photo: Option<PathBuf>,
}

/// Creates the run for a request. It starts from the last commit, since nobody is at the checkout
/// to be asked about other changes.
pub fn create(workspace: &Workspace, agent: &Preferences, request: &Request<'_>) -> Result<Run> {
    let goal = request.goal.to_owned() + &photo_note(request.photo.as_deref());
    let plan = match (request.pipeline, request.member) {
        _ if request.goal.trim().is_empty() => return Err(Error::new("the goal is empty")),
        (Some(_), Some(_)) => {
            return Err(
                Error::new("a pipeline names its own members").hint("give one or the other")
            );
        }
        (Some(pipeline), None) => plan::read::load(workspace, pipeline, &goal, &BTreeMap::new())?,
        (None, member) => engine::plan_for(workspace, &goal, member)?,
    };
    let (agent, attachments) = (agent.clone(), Vec::from_iter(request.photo.clone()));
    let options =
        Options { agent, attachments, start: Start::Revision("HEAD".into()), ..Options::default() };
    Run::create(workspace, plan, options)
}

/// Words to end a task with, which say where the engine puts its photo.
pub fn photo_note(photo: Option<&Path>) -> String {
    let note = |name: &std::ffi::OsStr| {
        format!("\n\nA photo came with this: `.squad-attachments/{}`", name.display())
    };
    photo.and_then(Path::file_name).map(note).unwrap_or_default()
}

/// Records a control, and sees to it that a process acts on it.
pub fn steer(run: &Run, by: &str, control: Control) -> Result<()> {
    if control == Control::Stop {
        return match run.is_driven() {
            true => run.control(by, control),
            false => Err(Error::new(format!(
                "nothing is running: run {} {}",
                run.id(),
                standing(run.state()?.status)
            ))),
        };
    }
    run.control(by, control)?;
    run.detach()
}

/// The step that a person means when they name none: the only one in that state.
pub fn only_step(state: &RunState, status: StepStatus) -> Result<StepId> {
    let ids: Vec<&StepId> = state.with_status(status).map(|step| &step.id).collect();
    match ids[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(format!("no step of run {} is {status}", state.origin.id))),
        _ => {
            let names: Vec<&str> = ids.iter().map(|id| id.as_str()).collect();
            Err(Error::new(format!("several steps are {status}"))
                .hint(format!("name one of {}", names.join(", "))))
        }
    }
}

/// The newest runs that work on the project, which leaves out mere questions to a model.
pub fn recent(workspace: &Workspace) -> Result<Vec<RunState>> {
    let runs = if workspace.repo.is_some() { Run::list(workspace)? } else { Vec::new() };
    let states = runs.into_iter().filter_map(|run| run.state().ok());
    Ok(states.filter(|state| !state.origin.options.replies_only).take(LISTED_RUNS).collect())
}

pub fn headline(state: &RunState) -> String {
    format!("Run `{}` {}: {}", state.origin.id, standing(state.status), state.title())
}

/// Completes "the run …".
fn standing(status: RunStatus) -> String {
    format!("{} {status}", if status == RunStatus::Failed { "has" } else { "is" })
}

/// Where a run stands, as Markdown of bounded length.
pub fn digest(state: &RunState) -> String {
    let mut lines = vec![headline(state), String::new()];
    let mut steps: Vec<_> = state.steps.iter().collect();
    if steps.len() > LISTED_STEPS {
        steps.sort_by_key(|step| (step.status.is_settled(), step.status == StepStatus::Pending));
    }
    for step in steps.iter().take(LISTED_STEPS) {
        let detail = match step.status {
            StepStatus::Running => Some(step.last_action.clone()),
            StepStatus::Failed => step.cause.as_deref().map(|cause| text::headline(cause, 240)),
            _ => step.verdict.map(|verdict| format!("verdict {verdict}")),
        };
        let detail = detail.map(|detail| format!(", {detail}")).unwrap_or_default();
        lines.push(format!("- `{}` ({}): {}{detail}", step.id, step.actor, step.status));
    }
    if steps.len() > LISTED_STEPS {
        lines.push(format!("- and {} more", steps.len() - LISTED_STEPS));
    }
    lines.push(String::new());
    lines.extend(state.cause.iter().map(|cause| text::abridge(cause, REPLY_BYTES).into_owned()));
    lines.extend(
        state
            .warnings
            .iter()
            .take(5)
            .map(|warning| format!("Warning: {}", text::headline(warning, 240))),
    );
    lines.extend(
        state
            .summary()
            .mock
            .then(|| "This is a rehearsal on the mock runtime: no model does any work.".to_owned()),
    );
    lines.push(match &state.origin.branch {
        Some(branch) => format!("Branch `{branch}`; {}.", state.usage()),
        None => format!("No branch; {}.", state.usage()),
    });
    lines.join("\n")
}

/// The digest, with the replies that a person needs in order to judge the work.
pub fn account(state: &RunState) -> String {
    let last =
        state.steps.iter().filter(|step| !step.reply.is_empty()).max_by_key(|step| step.ended);
    let mut shown: Vec<_> = state
        .with_status(StepStatus::Waiting)
        .filter(|step| !step.reply.is_empty())
        .take(3)
        .collect();
    if shown.is_empty() && state.status != RunStatus::Running {
        shown.extend(last);
    }
    let replies = shown.iter().map(|step| {
        format!(
            "\n\nThe reply of `{}`:\n{}",
            step.id,
            text::fenced("text", &text::abridge(&step.reply, REPLY_BYTES))
        )
    });
    std::iter::once(digest(state)).chain(replies).collect()
}

/// What an agent must not forget when its context is compacted: the rules, and the work under way.
pub fn recap(workspace: &Workspace) -> Result<String> {
    let mut parts = vec![recall::rules_for(&workspace.store, "", RECAP_TOKENS)?];
    if workspace.inside_run.is_none() {
        let unfinished =
            recent(workspace)?.into_iter().filter(|state| state.status != RunStatus::Done);
        parts.extend(unfinished.take(2).map(|state| digest(&state)));
    }
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n\n"))
}
