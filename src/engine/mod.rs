//! Carries out a plan.
//!
//! A [`Run`] is a journal of [`Event`]s. One process at a time drives it: the scheduler starts
//! each ready step on a thread, at a *desk* (a worktree of its own). There the step's agent takes
//! turns until its gates pass, and the result lands as one commit on the run's branch. Any process
//! can read the journal, and steer the run by appending a [`Control`] to it.
//!
//! The journal is the truth. A commit is made before the event that names it, and the branch moves
//! after, so a kill at any point loses at most the steps that were running.

mod agent;
mod branch;
mod charges;
mod checkout;
mod clean;
mod create;
mod desk;
mod desks;
mod drive;
mod entries;
mod event;
mod finish;
mod gates;
mod harvest;
mod journal;
mod lockout;
mod merge;
mod options;
mod planner;
mod prompt;
mod report;
mod run;
mod scheduler;
mod session;
mod shift;
mod stall;
mod state;
mod strays;
mod subject;
mod submodules;
mod uncommitted;
pub mod verdict;

pub use charges::Charge;
pub use clean::{Cleaned, clean};
pub use drive::Driver;
pub use event::{Control, Ending, Event, EventKind, GateResult, Origin};
pub use journal::Tail;
pub use options::{Options, Start};
pub use planner::plan_for;
pub use prompt::task_with_gates;
pub use report::Summary;
pub use run::Run;
pub use state::{RunState, RunStatus, StepState, StepStatus};
pub use uncommitted::Uncommitted;
pub use verdict::Verdict;
