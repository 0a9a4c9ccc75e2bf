//! Commands that review work and manage packs.

use super::{Context, Exit};
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub(super) fn run(self, _cx: &Context) -> Result<Exit> {
        match self {}
    }
}
