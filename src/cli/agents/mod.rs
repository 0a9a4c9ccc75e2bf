//! Commands that show and set up agents and models.

mod doctor;
mod flags;
mod models;
mod providers;
mod runtimes;

pub use flags::RuntimeFlags;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Runtimes(runtimes::Args),
    Providers(providers::Args),
    Models(models::Args),
    Doctor(doctor::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Runtimes(args) => runtimes::run(args, cx),
            Self::Providers(args) => providers::run(args, cx),
            Self::Models(args) => models::run(args, cx),
            Self::Doctor(args) => doctor::run(args, cx),
        }
    }
}
