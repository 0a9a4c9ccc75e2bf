//! What the user asked for when starting a run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::keys::runtime::Approval;

/// It is stored with a run, so it holds no secret. Settings supply whatever it leaves open.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub runtime: Option<String>,
    pub model: Option<String>,
    pub agent_cmd: Option<String>,
    /// The command of an agent that speaks the Agent Client Protocol.
    pub acp_cmd: Option<String>,
    pub mock_script: Option<PathBuf>,
    /// More arguments for the Copilot CLI.
    pub copilot_flags: Vec<String>,
    pub approval: Option<Approval>,
    /// Lifts an agent's limits on commands in steps that may edit.
    pub allow_all: bool,
}
