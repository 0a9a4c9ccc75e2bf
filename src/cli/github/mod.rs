//! Commands that work with GitHub.

mod screen;
mod watch;
mod workflow;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Triage GitHub issues, and with --execute take them to pull requests
    #[command(visible_alias = "triage")]
    Watch(Box<watch::Args>),
    /// Write workflows for GitHub Actions
    #[command(subcommand, after_help = "Example:\n  squad workflow add triage check --source URL")]
    Workflow(workflow::Command),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Watch(args) => watch::run(*args, cx),
            Self::Workflow(workflow::Command::Add(args)) => workflow::add(args, cx),
        }
    }
}
