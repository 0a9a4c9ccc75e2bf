//! A team of AI agents that lives in a Git repository as Markdown under `.squad/`.
//!
//! Start from a [`Workspace`]. Every way to start work builds a [`plan::Plan`], which
//! [`engine::Run`] carries out. The modules are listed from the top layer down, and each imports
//! only from its own group and the groups below it.

// The command line: the only code that prints.
pub mod cli;

// Other ways in.
pub mod chat;
pub mod mcp;
pub mod ralph;

pub mod review;

pub mod engine;

pub mod plan;
pub mod runtime;

pub mod memory;
pub mod rank;
pub mod route;

pub mod github;
pub mod team;

pub mod config;
pub mod store;
mod workspace;

pub mod git;

pub mod clock;
mod env;
mod error;
pub mod files;
mod ids;
pub mod process;
pub mod secrets;
mod sync;
pub mod text;

pub use env::Env;
pub use error::{Error, Result, ResultExt};
pub use ids::{MemberId, RunId, StepId};
pub use workspace::{InsideRun, Location, Workspace};

/// Compiles the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../book/src/architecture.md")]
struct Manual;
