//! Commands that ask the team's files a question.

mod route;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say who would get a task, and why
    Route(route::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Route(args) => route::run(args, cx),
        }
    }
}
