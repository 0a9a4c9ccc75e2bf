//! Commands that bring the team to other tools.

mod hosts;

pub use hosts::ForFlags;

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub(super) fn run(self, _cx: &Context) -> Result<Exit> {
        match self {}
    }
}
