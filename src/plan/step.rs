//! One step of a plan: who does what, and what must hold afterwards.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Access, Tier};
use crate::clock::Span;
use crate::{MemberId, StepId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: StepId,
    pub actor: Actor,
    /// Final text: the engine fills in no template.
    pub task: String,
    /// Why this actor was chosen, for the log.
    pub why: String,
    /// Steps that must end first. This step sees their replies and their changes.
    pub needs: Vec<StepId>,
    /// What the result must achieve. The actor and its reviewers are told.
    pub acceptance: Vec<String>,
    pub duty: Duty,
    pub access: Access,
    pub probes: Vec<Probe>,
    pub gates: Vec<Gate>,
    /// Tries to pass the gates. `None` takes the `attempts` setting.
    pub attempts: Option<u32>,
    pub on_failure: OnFailure,
    pub checkpoint: Checkpoint,
    pub tier: Option<Tier>,
    /// Models to prefer, best first, as a name, an alias or `provider/name`.
    pub models: Vec<String>,
    pub timeout: Option<Span>,
    /// In US dollars.
    pub max_cost: Option<f64>,
    /// The most model calls in one turn, where the runtime can count them.
    pub max_iterations: Option<u32>,
    /// Runs only after a step has failed, as a retrospective does. It takes no `needs`.
    pub after_failure: bool,
}

impl Step {
    /// A step that may edit files and has no gates. Set the rest with `Step { .., ..Step::new() }`.
    pub fn new(id: StepId, actor: Actor, task: impl Into<String>) -> Self {
        Self {
            id,
            actor,
            task: task.into(),
            why: String::new(),
            needs: Vec::new(),
            acceptance: Vec::new(),
            duty: Duty::Work,
            access: Access::Edit,
            probes: Vec::new(),
            gates: Vec::new(),
            attempts: None,
            on_failure: OnFailure::Stop,
            checkpoint: Checkpoint::Never,
            tier: None,
            models: Vec::new(),
            timeout: None,
            max_cost: None,
            max_iterations: None,
            after_failure: false,
        }
    }

    pub fn review(&self) -> Option<&Review> {
        match &self.duty {
            Duty::Review(review) => Some(review),
            Duty::Work | Duty::Plan => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// Gets that member's brief.
    Member(MemberId),
    /// An agent that is not on the team. It gets `prompt` and the task, and none of the team's memory.
    Guest { name: String, prompt: String },
    /// No agent: the step is only its gates and its checkpoint.
    Nobody,
}

impl Actor {
    pub fn member(&self) -> Option<&MemberId> {
        match self {
            Self::Member(id) => Some(id),
            Self::Guest { .. } | Self::Nobody => None,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Member(id) => id.as_str(),
            Self::Guest { name, .. } => name,
            Self::Nobody => "-",
        })
    }
}

/// What the engine does with the reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    /// Passes it on to the steps that need this one.
    Work,
    /// Reads a verdict from it. A reply with none fails the step.
    Review(Review),
    /// Reads more steps from it, and adds them to the run.
    Plan,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Steps that are done again, with the reply as feedback, after a rejection.
    pub on_reject: Vec<StepId>,
    /// The rejection that reaches this number ends the loop.
    pub max_cycles: u32,
    /// Whether CONCERNS is a rejection too.
    pub strict: bool,
    /// What follows the last rejection, or any rejection if `on_reject` is empty.
    pub exhausted: Exhausted,
}

impl Default for Review {
    fn default() -> Self {
        Self { on_reject: Vec::new(), max_cycles: 3, strict: false, exhausted: Exhausted::Fail }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exhausted {
    Fail,
    Checkpoint,
    /// The step is done, and its verdict is for the caller to read.
    Continue,
}

/// Something that must hold after a step. A failure goes back to the actor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// The `gates` setting. One that failed before the run too is reported and not counted.
    Project,
    /// A shell command that must exit 0.
    Command(String),
    /// A file that matches `glob`, has at least `min_bytes`, and holds each text in any case.
    File { glob: String, min_bytes: u64, contains: Vec<String> },
    /// A statement that a model must judge true.
    Prose(String),
    /// A statement that a model must judge false.
    Veto(String),
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => f.write_str("the project's gates"),
            Self::Command(text) | Self::Prose(text) => f.write_str(text),
            Self::File { glob, .. } => write!(f, "file {glob}"),
            Self::Veto(text) => write!(f, "veto: {text}"),
        }
    }
}

/// A shell command that runs before the actor, who is shown its output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub label: String,
    pub command: String,
    pub on_error: OnProbeError,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnProbeError {
    #[default]
    Continue,
    Skip,
    Stop,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    /// The run fails, and the step's changes are kept for a person to look at.
    #[default]
    Stop,
    /// The run fails, and the step's changes are undone.
    Revert,
    /// The step is optional: its changes are undone and the run goes on.
    Continue,
}

/// When a person must approve the result before the run goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checkpoint {
    #[default]
    Never,
    Always,
    /// After a verdict of CONCERNS or FAIL, or none.
    OnConcerns,
    /// After a verdict of FAIL, or none.
    OnFail,
}
