//! Ralph, the backlog watcher: triages a repository's issues and, when asked, takes them to pull
//! requests.
//!
//! A watcher keeps no state that matters. Who has an issue is a label, who is working on it is a
//! ref on the remote, and what has been tried is in marked comments. So a watcher can be killed at
//! any point, and any number of them can share a backlog.

mod base;
pub mod board;
mod budget;
mod claim;
mod dispatch;
mod feedback;
mod handover;
pub mod health;
mod job;
mod labels;
mod note;
mod prompt;
mod record;
mod report;
mod round;
mod scribe;
mod settings;
mod task;
mod triage;
mod trust;
mod watcher;
pub mod workflow;

pub use report::{Action, Deed, Report};
pub use settings::{Execution, QuietHours, Settings};
pub use watcher::Watcher;
