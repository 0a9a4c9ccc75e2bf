//! Tools that start, follow and steer runs.

use std::time::Duration;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{Arguments, Call, given};
use crate::engine::{Control, Run, RunStatus, StepStatus};
use crate::mcp::runs::{self, Request};
use crate::process::Cancel;
use crate::team::Team;
use crate::{Error, Result, text};

/// Most clients give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const BY: &str = "the user's agent (MCP)";

/// Start work in the background, from the last commit. It ends on a branch and leaves the checkout
/// alone. Returns the run's id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// The whole task, with all that the team needs to know.
    goal: String,
    /// Gives it to this member, with no planning or review.
    member: Option<String>,
    /// The name of a pipeline to follow.
    pipeline: Option<String>,
}

impl Arguments for Start {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let request = Request {
            goal: &self.goal,
            member: given(&self.member),
            pipeline: given(&self.pipeline),
            photo: None,
        };
        let run = runs::create(call.workspace, call.agent, &request)?;
        run.detach()?;
        Ok(runs::digest(&run.state()?))
    }
}

/// The state of a run: its steps, results, branch and cost. Without `run`, the team's members and
/// recent runs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    run: Option<String>,
    /// First wait up to 45 s for the run to end or need approval.
    wait: Option<bool>,
}

impl Arguments for Status {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let wait = self.wait.unwrap_or_default();
        if given(&self.run).is_none() && !wait {
            let team = Team::load(&call.workspace.store)?;
            let members = team
                .agents()
                .map(|member| format!("- {}: {}, {}", member.id, member.name, member.role));
            let recent = runs::recent(call.workspace)?;
            return Ok(members
                .chain(recent.iter().map(runs::headline))
                .collect::<Vec<_>>()
                .join("\n"));
        }
        let run = Run::find(call.workspace, given(&self.run))?;
        if wait {
            wait_while_busy(&run, &call.cancel.with_timeout(LONGEST_WAIT))?;
        }
        Ok(runs::account(&run.state()?))
    }
}

/// Returns once the run has ended or needs a person. Each look reads only the new events.
fn wait_while_busy(run: &Run, patience: &Cancel) -> Result<()> {
    let mut tail = run.tail()?;
    loop {
        tail.poll()?;
        let is_busy = tail.state().status == RunStatus::Running
            && tail.state().with_status(StepStatus::Waiting).next().is_none()
            && run.is_driven();
        if !(is_busy && patience.sleep(5 * Cancel::POLL)) {
            return Ok(());
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Action {
    Approve,
    Reject,
    Skip,
    Rerun,
    Stop,
}

/// Pass on the user's answer: approve or reject a step that waits, skip or rerun a step, or stop
/// the run. Only when the user has said so.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Steer {
    run: String,
    action: Action,
    /// By default the one that waits, or that failed.
    step: Option<String>,
    /// For reject: what must change.
    reason: Option<String>,
}

impl Arguments for Steer {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let run = Run::find(call.workspace, Some(&self.run))?;
        let state = run.state()?;
        // An agent can start this server from the project's settings, without the run's variables.
        if call.workspace.cwd.starts_with(&state.origin.desks) {
            return Err(Error::new("a member inside a run cannot steer it"));
        }
        let step =
            |usual| given(&self.step).map_or_else(|| runs::only_step(&state, usual), str::parse);
        let stuck = if state.status == RunStatus::Failed {
            StepStatus::Failed
        } else {
            StepStatus::Waiting
        };
        let control = match self.action {
            Action::Approve => Control::Approve { step: step(StepStatus::Waiting)? },
            Action::Reject => {
                let reason = given(&self.reason)
                    .ok_or_else(|| Error::new("a rejection needs a `reason`"))?;
                Control::Reject { step: step(StepStatus::Waiting)?, reason: reason.to_owned() }
            }
            Action::Skip => Control::Skip { step: step(stuck)? },
            Action::Rerun => Control::Rerun { step: step(stuck)? },
            Action::Stop => Control::Stop,
        };
        runs::steer(&run, BY, control)?;
        Ok(runs::digest(&run.state()?))
    }
}

/// Tell the user in one line where you are, during a long task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    text: String,
}

impl Arguments for Progress {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let inside = call
            .workspace
            .inside_run
            .as_ref()
            .ok_or_else(|| Error::new("this is not a step of a run"))?;
        let by = inside.member.as_ref().map_or(inside.step.as_str(), |member| member.as_str());
        let text = text::headline(&self.text, 240);
        Run::open(call.workspace, &inside.run)?
            .control(by, Control::Progress { step: inside.step.clone(), text })?;
        Ok("Noted.".into())
    }
}
