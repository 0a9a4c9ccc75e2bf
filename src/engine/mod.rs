//! Carries out a plan.

mod event;
mod options;
mod state;
pub mod verdict;

pub use event::{Control, Ending, Event, EventKind, GateResult, Origin};
pub use options::{Options, Start};
pub use state::{RunState, RunStatus, StepState, StepStatus};
pub use verdict::Verdict;
