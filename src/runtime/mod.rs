//! The agents that do the work, behind one trait.

mod acp;
mod agent;
mod api;
mod choose;
mod command;
mod executor;
mod fault;
mod mock;
pub mod models;
mod policy;
mod preferences;
mod program;
pub mod provider;
mod registry;
mod transcript;
mod turn;
mod usage;

use std::sync::Arc;

pub use agent::Cli;
pub use api::greet;
pub use choose::{Wants, choose};
pub use command::AgentCommand;
pub use mock::Mock;
pub use preferences::Preferences;
pub use program::Program;
pub use registry::{Backend, Registry};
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

/// A runtime and model to try.
#[derive(Clone)]
pub struct Choice {
    pub runtime: Arc<dyn Runtime>,
    /// `None` leaves it to the runtime.
    pub model: Option<String>,
    /// For the log.
    pub why: String,
}
