//! Commands that set up and show the team.

mod init;
mod status;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Args),
    Status(status::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(args, cx),
            Self::Status(args) => status::run(args, cx),
        }
    }
}
