//! What the tests share.

pub mod clis;
pub mod github;
pub mod model;
mod project;
pub mod telegram;

pub use project::{Outcome, Project, wait_for};
