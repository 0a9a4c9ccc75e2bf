//! Commands that start and steer runs.

mod approve;
mod clean;
mod cost;
mod log;
mod progress;
mod reject;
mod report;
mod rerun;
mod resume;
mod run;
mod skip;
mod steer;
mod stop;
mod summary;

pub use progress::{carry_out, line};
pub use steer::user_name;
pub use summary::conclude;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Run(Box<run::Args>),
    Resume(resume::Args),
    Approve(approve::Args),
    Reject(reject::Args),
    Skip(skip::Args),
    Rerun(rerun::Args),
    Stop(stop::Args),
    Log(log::Args),
    Report(report::Args),
    Cost(cost::Args),
    Clean(clean::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Run(args) => run::run(*args, cx),
            Self::Resume(args) => resume::run(args, cx),
            Self::Approve(args) => approve::run(args, cx),
            Self::Reject(args) => reject::run(args, cx),
            Self::Skip(args) => skip::run(args, cx),
            Self::Rerun(args) => rerun::run(args, cx),
            Self::Stop(args) => stop::run(args, cx),
            Self::Log(args) => log::run(args, cx),
            Self::Report(args) => report::run(args, cx),
            Self::Cost(args) => cost::run(args, cx),
            Self::Clean(args) => clean::run(args, cx),
        }
    }
}
