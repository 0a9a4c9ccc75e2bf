//! Child processes that end, with all that they started, when we are cancelled or killed.

mod cancel;
mod excerpt;
mod job;
mod sandbox;
#[cfg_attr(unix, path = "tree_unix.rs")]
#[cfg_attr(windows, path = "tree_windows.rs")]
mod tree;

use std::process::Command;

pub use cancel::Cancel;
pub use excerpt::Excerpt;
pub use job::{Captured, Exit, Job, Stream};
pub use sandbox::{KEY_FILE, Sandbox};

use crate::Env;

/// A command line for the system's shell.
pub fn shell(env: &Env, line: &str) -> Command {
    tree::shell(env, line)
}

/// Starts a command that outlives this process, and that Ctrl-C here does not reach.
pub fn spawn_detached(command: Command) -> std::io::Result<std::process::Child> {
    tree::spawn_detached(command)
}
