//! The one event stream. A run's journal is these events, and its state is their sum.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Options, RunStatus, StepStatus, Verdict};
use crate::git::Commit;
use crate::plan::{Actor, Plan, Step};
use crate::runtime::Usage;
use crate::{RunId, StepId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum EventKind {
    /// Always the first.
    Created(Box<Origin>),
    /// A process has taken the run on. Steps that were cut short or failed are due again.
    Driven,
    /// `resume` changed an option, such as a cap.
    Reconfigured {
        options: Box<Options>,
    },
    /// A follow-up.
    StepsAdded {
        steps: Vec<Step>,
    },
    /// `desk` numbers the run's worktrees.
    StepStarted {
        step: StepId,
        actor: Actor,
        why: String,
        base: Commit,
        desk: usize,
    },
    TurnStarted {
        step: StepId,
        attempt: u32,
        runtime: String,
        model: Option<String>,
        why: String,
    },
    Said {
        step: StepId,
        text: String,
    },
    Did {
        step: StepId,
        action: String,
    },
    Spent {
        step: StepId,
        usage: Usage,
    },
    /// Something that the user should know. The summary repeats it.
    Warning {
        step: Option<StepId>,
        text: String,
    },
    GateChecked {
        step: StepId,
        gate: String,
        result: GateResult,
        output: String,
    },
    StepEnded(Box<Ending>),
    /// The branch moved, other than by a step: our log was added, or a person committed to it.
    BranchMoved {
        tip: Commit,
    },
    Controlled {
        by: String,
        control: Control,
    },
    /// No process is working on the run any more.
    Ended {
        status: RunStatus,
        cause: Option<String>,
    },
    /// The branch went into the user's checkout.
    Merged {
        into: String,
    },
}

/// What is fixed when a run is created.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub id: RunId,
    pub plan: Plan,
    pub options: Options,
    /// The user's `--config` flags.
    pub overrides: Vec<String>,
    pub base: Commit,
    /// `None` for a run in place, or one whose replies are all that is wanted.
    pub branch: Option<String>,
    /// The root of the checkout that the run was started from.
    pub checkout: PathBuf,
    /// The branch that was checked out there.
    pub onto: Option<String>,
    /// The project's folder within a checkout. It is empty but in a monorepo.
    pub project: PathBuf,
    /// The name of the team's folder within the project.
    pub team_folder: String,
    /// The team's own folder, if new entries go straight there because no commit can carry them.
    pub direct_entries: Option<PathBuf>,
    /// Holds the run's worktrees.
    pub desks: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateResult {
    Passed,
    Failed,
    /// It fails without this run's changes too, so it does not count.
    FailedBefore,
}

/// All that follows from a step's end, in one event so that a kill cannot split it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub step: StepId,
    pub status: StepStatus,
    pub reply: String,
    pub verdict: Option<Verdict>,
    pub cause: Option<String>,
    /// The step's changes, which are now the branch's tip.
    pub commit: Option<Commit>,
    /// The step's changes, if they are unfinished and the hooks did not pass them.
    pub held: Option<Commit>,
    /// Steps that a review rejected.
    pub sent_back: Vec<StepId>,
    /// Steps that a planner added.
    pub added: Vec<Step>,
}

/// What a person, or an agent on their behalf, tells a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Control {
    Approve {
        step: StepId,
    },
    /// The step is done again, with the reason as feedback.
    Reject {
        step: StepId,
        reason: String,
    },
    Skip {
        step: StepId,
    },
    /// The step, and all that need it, are done again.
    Rerun {
        step: StepId,
    },
    Stop,
    /// An agent's own account of where it is. This is the only control open to one inside a run.
    Progress {
        step: StepId,
        text: String,
    },
}

impl EventKind {
    /// The step that this is about, if it is about one.
    pub fn step(&self) -> Option<&StepId> {
        match self {
            Self::StepStarted { step, .. }
            | Self::TurnStarted { step, .. }
            | Self::Said { step, .. }
            | Self::Did { step, .. }
            | Self::Spent { step, .. }
            | Self::GateChecked { step, .. } => Some(step),
            Self::Warning { step, .. } => step.as_ref(),
            Self::StepEnded(ending) => Some(&ending.step),
            Self::Controlled { control, .. } => control.step(),
            Self::Created(_)
            | Self::Driven
            | Self::Reconfigured { .. }
            | Self::StepsAdded { .. }
            | Self::BranchMoved { .. }
            | Self::Ended { .. }
            | Self::Merged { .. } => None,
        }
    }

    /// Whether a person wants something of whoever drives the run.
    pub(super) fn is_order(&self) -> bool {
        match self {
            Self::Controlled { control, .. } => !matches!(control, Control::Progress { .. }),
            kind => matches!(kind, Self::StepsAdded { .. }),
        }
    }

    /// One printable line, without the step's name. `None` for bookkeeping.
    pub fn describe(&self) -> Option<String> {
        let with = |head: String, detail: &str| match detail {
            "" => head,
            detail => format!("{head}: {detail}"),
        };
        let text = match self {
            Self::Created(origin) => {
                format!("run {} starts from {}", origin.id, origin.base.short())
            }
            Self::StepsAdded { .. } => "a follow-up was added".into(),
            Self::StepStarted { actor: Actor::Nobody, .. } => "starts".into(),
            Self::StepStarted { actor, why, .. } => with(format!("{actor} starts"), why),
            Self::TurnStarted { attempt, runtime, model, why, .. } => {
                let model =
                    model.as_ref().map(|model| format!(", model {model}")).unwrap_or_default();
                with(format!("attempt {attempt} on {runtime}{model}"), why)
            }
            Self::Said { text, .. }
            | Self::Did { action: text, .. }
            | Self::Warning { text, .. } => text.clone(),
            Self::GateChecked { gate, result, .. } => match result {
                GateResult::Passed => format!("gate passed: {gate}"),
                GateResult::Failed => format!("gate failed: {gate}"),
                GateResult::FailedBefore => {
                    format!("gate fails, as it did before this run: {gate}")
                }
            },
            Self::StepEnded(ending) => {
                with(ending.describe(), ending.cause.as_deref().unwrap_or_default())
            }
            Self::Controlled { by, control } => match control {
                Control::Approve { .. } => format!("approved by {by}"),
                Control::Reject { reason, .. } => format!("rejected by {by}: {reason}"),
                Control::Skip { .. } => format!("skipped by {by}"),
                Control::Rerun { .. } => format!("set to run again by {by}"),
                Control::Stop => format!("asked to stop by {by}"),
                Control::Progress { text, .. } => text.clone(),
            },
            Self::Ended { status, cause } => {
                with(format!("run {status}"), cause.as_deref().unwrap_or_default())
            }
            Self::Merged { into } => format!("merged into {into}"),
            Self::Driven
            | Self::Reconfigured { .. }
            | Self::Spent { .. }
            | Self::BranchMoved { .. } => return None,
        };
        Some(crate::text::headline(&text, 240))
    }
}

impl Ending {
    pub fn new(step: StepId, status: StepStatus) -> Self {
        Self {
            step,
            status,
            reply: String::new(),
            verdict: None,
            cause: None,
            commit: None,
            held: None,
            sent_back: Vec::new(),
            added: Vec::new(),
        }
    }

    fn describe(&self) -> String {
        let verdict =
            self.verdict.map(|verdict| format!("verdict {verdict}, ")).unwrap_or_default();
        let sent_back: Vec<&str> = self.sent_back.iter().map(StepId::as_str).collect();
        match self.status {
            _ if !sent_back.is_empty() => format!("{verdict}back to {}", sent_back.join(", ")),
            StepStatus::Waiting => format!("{verdict}waits for approval"),
            status => format!("{verdict}{status}"),
        }
    }
}

impl Control {
    pub fn step(&self) -> Option<&StepId> {
        match self {
            Self::Approve { step }
            | Self::Reject { step, .. }
            | Self::Skip { step }
            | Self::Rerun { step }
            | Self::Progress { step, .. } => Some(step),
            Self::Stop => None,
        }
    }
}
