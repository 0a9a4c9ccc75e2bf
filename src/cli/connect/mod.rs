//! Commands that bring the team to other tools.

mod chat;
mod dashboard;
mod hosts;
mod mcp;
mod recap;
mod terminal;

pub use hosts::ForFlags;

use super::{Context, Exit};
use crate::Result;
use crate::mcp::ToolNames;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Chat(chat::Args),
    Dashboard(dashboard::Args),
    Mcp(mcp::Args),
    /// Like `mcp`, and lists Squad's own tools too
    #[command(hide = true)]
    StateMcp(mcp::Args),
    #[command(hide = true)]
    Recap(recap::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Chat(args) => chat::run(args, cx),
            Self::Dashboard(args) => dashboard::run(args, cx),
            Self::Mcp(args) => mcp::run(args, ToolNames::Ours, cx),
            Self::StateMcp(args) => mcp::run(args, ToolNames::OursAndSquads, cx),
            Self::Recap(args) => recap::run(args, cx),
        }
    }
}
