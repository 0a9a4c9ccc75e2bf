//! The agents that do the work, behind one trait.

mod turn;
mod usage;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
pub use turn::{Access, Activity, Expects, Failure, Reply, Tier, ToolServer, Turn};
pub use usage::Usage;

pub trait Runtime: Send + Sync {
    /// `copilot`, `mock`, a provider's id.
    fn id(&self) -> &str;

    /// Takes one turn, and reports what happens as it goes. It returns soon after `turn.cancel`
    /// is cancelled, with nothing left running.
    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure>;

    /// Whether silence means that it has stalled. A user's own command need not say anything.
    fn reports_progress(&self) -> bool {
        true
    }
}

/// What the user asked for. It is stored with a run, so it holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Preferences {
    pub runtime: Option<String>,
    pub model: Option<String>,
    pub agent_cmd: Option<String>,
}

/// A runtime and model to try.
#[derive(Clone)]
pub struct Choice {
    pub runtime: Arc<dyn Runtime>,
    /// `None` leaves it to the runtime.
    pub model: Option<String>,
    /// For the log.
    pub why: String,
}
