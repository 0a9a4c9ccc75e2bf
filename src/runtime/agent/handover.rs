//! The files that a CLI is handed for a turn.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::runtime::Turn;
use crate::runtime::turn::SERVER;
use crate::{Result, clock, files};

/// A new name in the turn's scratch folder, which parallel steps may share.
pub fn scratch_file(turn: &Turn<'_>, name: &str) -> Result<PathBuf> {
    files::create_dir(turn.scratch)?;
    Ok(turn.scratch.join(format!("{}-{name}", clock::nonce(8))))
}

pub fn server_env(turn: &Turn<'_>) -> Map<String, Value> {
    turn.tools.env.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
}

/// Writes our server in the common `mcpServers` form. JSON is hard to pass through a `.cmd` shim.
pub fn server_file(turn: &Turn<'_>) -> Result<PathBuf> {
    let (command, args) = (turn.tools.program.to_string_lossy(), &turn.tools.args);
    let server = json!({"type": "stdio", "command": command, "args": args, "env": server_env(turn), "tools": ["*"]});
    let path = scratch_file(turn, "mcp.json")?;
    files::write_private(&path, json!({"mcpServers": {SERVER: server}}).to_string())?;
    Ok(path)
}

/// The project's instructions for agents. We pass them on ourselves where keeping a repository's
/// hooks and endpoints out keeps these out too.
pub fn instructions(turn: &Turn<'_>, names: [&str; 2]) -> Vec<PathBuf> {
    let (cwd, root) = (&turn.workspace.cwd, turn.worktree());
    let in_folder = |folder: &Path| {
        names.iter().find_map(|name| {
            files::join_within(folder, name, root).ok().filter(|path| path.is_file())
        })
    };
    let mut found: Vec<_> = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(root))
        .filter_map(in_folder)
        .collect();
    found.reverse();
    found
}
