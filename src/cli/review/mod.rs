//! Commands that review work and manage packs.

mod pack;
mod reviews;

pub use pack::PackFlags;

use super::{Context, Exit, pair};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Review code, a design or a plan, and check that the findings get fixed
    #[command(subcommand, after_help = "Example:\n  squad review code --diff main")]
    Review(Box<reviews::Command>),
    /// Install, write and check drop-in agents
    #[command(
        subcommand,
        after_help = "Example:\n  squad pack list\n  squad run --agent review --mode readonly"
    )]
    Pack(pack::Command),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Review(command) => command.run(cx),
            Self::Pack(command) => command.run(cx),
        }
    }
}

/// A path as the user would type it.
fn shown(cx: &Context, path: &std::path::Path) -> String {
    let inside = cx.workspace().ok().and_then(|workspace| path.strip_prefix(&workspace.cwd).ok());
    inside.unwrap_or(path).display().to_string()
}
