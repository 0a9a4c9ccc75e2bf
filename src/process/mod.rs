//! Child processes that end, with all that they started, when we are cancelled or killed.

mod cancel;
mod excerpt;
mod job;
mod mark;
#[cfg(unix)]
mod procfs;
mod sandbox;
#[cfg_attr(unix, path = "tree_unix.rs")]
#[cfg_attr(windows, path = "tree_windows.rs")]
mod tree;

use std::path::Path;
use std::process::{Command, Stdio};

pub use cancel::Cancel;
pub use excerpt::Excerpt;
pub use job::{Captured, Exit, Job, MAX_LINE_BYTES, MAX_OUTPUT_BYTES, Stream, check_output};
pub use mark::Mark;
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

/// Has a folder deleted by a process that nobody waits for.
pub fn remove_in_background(folder: &Path) -> std::io::Result<()> {
    let mut command = tree::folder_remover(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut remover = spawn_detached(command)?;
    // A caller that lives on must not collect dead children.
    std::thread::spawn(move || remover.wait());
    Ok(())
}
