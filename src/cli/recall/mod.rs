//! Commands that ask the team's files a question.

mod brief;
mod route;
mod search;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say who would get a task, and why
    Route(route::Args),
    /// Print exactly what a member would be given for a task
    Brief(brief::Args),
    /// Find decisions, learnings and skills, archives included
    Search(search::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Route(args) => route::run(args, cx),
            Self::Brief(args) => brief::run(args, cx),
            Self::Search(args) => search::run(args, cx),
        }
    }
}
