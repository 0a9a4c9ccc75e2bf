//! What a run will do. Goals, pipelines, packs, reviews and issues all become a [`Plan`].

pub mod pack;
pub mod read;
mod step;
mod validate;

use serde::{Deserialize, Serialize};
pub use step::{
    Actor, Checkpoint, Duty, Exhausted, Gate, OnFailure, OnProbeError, Probe, Review, Step,
};
pub use validate::{Flaw, MAX_STEPS};

use crate::StepId;
pub use crate::runtime::{Access, Tier};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The pipeline, pack or kind of work.
    pub name: String,
    /// What the user asked for. It names the branch.
    pub goal: String,
    pub steps: Vec<Step>,
    /// Overrides the `lockout` setting.
    pub lockout: Option<bool>,
}

impl Plan {
    pub fn new(name: impl Into<String>, goal: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { name: name.into(), goal: goal.into(), steps, lockout: None }
    }

    pub fn step(&self, id: &StepId) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == *id)
    }
}
