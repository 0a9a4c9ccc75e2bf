//! How a run is carried out. Its journal keeps these, so that `resume` does too.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::clock::Span;
use crate::runtime::Preferences;

/// The files that a run starts from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// The checkout's commit. Uncommitted changes to tracked code are refused.
    #[default]
    Checkout,
    Revision(String),
    /// A copy of the checkout as it is, with uncommitted changes and untracked files.
    Uncommitted,
    /// The checkout itself. Steps run one at a time, and nothing is committed.
    InPlace,
}

/// Each `None` takes the setting of the same name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub agent: Preferences,
    pub start: Start,
    /// The branch to deliver on, in place of a new `squad/…` name. It is created at the start
    /// commit, or moved there if that loses no commit.
    pub branch: Option<String>,
    /// Only the replies are wanted: the run leaves no branch and no log, and skips `setup`.
    pub replies_only: bool,
    /// Merges the branch into the checkout when the run is done.
    pub merge: bool,
    pub jobs: Option<NonZeroUsize>,
    pub timeout: Option<Span>,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    /// Commits an agent's edits of the team's own files.
    pub allow_team_edits: bool,
    /// Counts a project gate that was failing before the run.
    pub fix_failing_gates: bool,
    /// Files for agents to read, in `.squad-attachments/` of their working folder. No commit has them.
    pub attachments: Vec<PathBuf>,
    /// Runs no Git hook.
    pub no_hooks: bool,
    /// Runs gates, probes and `setup` in the sandbox, without the user's keys.
    pub confine_commands: bool,
}

impl Options {
    /// For asking a model about the checkout as it is. The run leaves only its replies.
    pub fn for_replies(agent: Preferences) -> Self {
        Self { agent, start: Start::Uncommitted, replies_only: true, ..Self::default() }
    }
}
