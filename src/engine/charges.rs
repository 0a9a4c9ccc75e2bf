//! What a run spent, by who spent it. One step can pass through several members and models.

use jiff::Timestamp;

use super::{EventKind, Run, RunState};
use crate::Result;
use crate::runtime::Usage;

#[derive(Debug, Clone)]
pub struct Charge {
    pub at: Timestamp,
    pub actor: String,
    /// The runtime and its model.
    pub agent: String,
    pub usage: Usage,
}

impl Run {
    pub fn charges(&self) -> Result<Vec<Charge>> {
        let (mut state, mut charges) = (None::<RunState>, Vec::new());
        for event in self.tail()?.poll()? {
            if let EventKind::Created(origin) = &event.kind {
                state = Some(RunState::new((**origin).clone(), event.at));
            }
            let Some(state) = &mut state else { continue };
            state.apply(&event);
            if let EventKind::Spent { step, usage } = event.kind {
                let step = state.find_step(&step)?;
                charges.push(Charge {
                    at: event.at,
                    actor: step.actor.to_string(),
                    agent: step.agent_label(),
                    usage,
                });
            }
        }
        Ok(charges)
    }
}
