//! A command line that the user gave, split into words with no shell.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result, Workspace};

#[derive(Debug, Clone)]
pub struct Program {
    pub path: PathBuf,
    pub args: Vec<String>,
}

impl Program {
    /// Finds the program on `PATH`, or from the user's folder: a worktree holds no untracked script.
    pub fn parse(line: &str, workspace: &Workspace) -> Result<Self> {
        let words = shell_words::split(line)
            .map_err(|cause| Error::new(format!("cannot read the command `{line}`: {cause}")))?;
        let (name, args) =
            words.split_first().ok_or_else(|| Error::new("the agent's command is empty"))?;
        let path = match Path::new(name).components().count() {
            1 => workspace.env.which(name),
            _ => Some(workspace.cwd.join(name)).filter(|path| path.is_file()),
        };
        let path = path.ok_or_else(|| {
            Error::new(format!("there is no program `{name}`")).hint(
                "the command is split into words and run with no shell; use `sh -c '…'` for one",
            )
        })?;
        Ok(Self { path, args: args.to_vec() })
    }

    /// The command, in the workspace's folder and with its environment.
    pub fn command(&self, workspace: &Workspace) -> Command {
        let mut command = workspace.env.command(&self.path);
        // Some agents believe `PWD` rather than ask the system.
        command.args(&self.args).current_dir(&workspace.cwd).env("PWD", &workspace.cwd);
        command
    }
}

/// A line that parses to the same program from any folder.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.to_string_lossy();
        f.write_str(&shell_words::join(
            std::iter::once(&*path).chain(self.args.iter().map(String::as_str)),
        ))
    }
}
