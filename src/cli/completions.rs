//! `squad completions`.

use clap::CommandFactory;

use super::{Cli, Exit, ui};
use crate::Result;

/// Print a script that completes commands and flags in your shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad completions bash > ~/.local/share/bash-completion/completions/squad
  squad completions zsh > ~/.zfunc/_squad
  squad completions fish > ~/.config/fish/completions/squad.fish")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "squad", &mut script);
    ui::raw(script).map(|()| Exit::Done)
}
