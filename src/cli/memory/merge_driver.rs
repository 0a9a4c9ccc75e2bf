use std::path::PathBuf;

use crate::cli::{Context, Exit, ui};
use crate::memory::merge;
use crate::{Result, text};

/// Merge two versions of a log entry by entry. Git calls this
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  squad merge-driver base.md ours.md theirs.md .squad/decisions.md"
)]
pub struct Args {
    /// The common ancestor
    base: PathBuf,
    /// Our version, which the result replaces
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
    /// The file's path in the repository
    name: String,
}

/// It opens no workspace: in the middle of a merge, the settings may hold a conflict of their own.
pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let [base, ours, theirs] = [args.base, args.ours, args.theirs].map(|file| cx.path(file));
    let conflicts = merge::drive(&cx.env, [&base, &ours, &theirs], &args.name)?;
    for title in &conflicts {
        ui::warn(format!("{}: both sides reworded {:?}", args.name, text::headline(title, 80)));
    }
    Ok(if conflicts.is_empty() { Exit::Done } else { Exit::Failed })
}
