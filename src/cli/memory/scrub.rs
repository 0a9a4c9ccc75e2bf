use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::memory::check::{self, Rule};
use crate::{Result, text};

/// Remove secrets, e-mail addresses and home paths from every file of the team
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad scrub --dry-run")]
pub struct Args {
    /// List them, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = super::with_team(cx)?;
    let removed = super::check::from_root(workspace, check::scrub(&workspace.store, args.dry_run)?);
    cx.answer(&json!({ "removed": removed }), || {
        let lines: String = removed
            .iter()
            .map(|item| format!("{}:{}: {}\n", item.path, item.line, item.message))
            .collect();
        let files =
            text::count(removed.chunk_by(|one, other| one.path == other.path).count(), "file");
        match removed.len() {
            0 => "Nothing to remove.".to_owned(),
            number if args.dry_run => format!("{lines}Would remove {number} from {files}."),
            number => format!("{lines}Removed {number} from {files}."),
        }
    })?;
    if removed.iter().any(|item| item.rule == Rule::Secret) {
        ui::warn("earlier commits keep what they had: revoke any secret that was ever pushed");
    }
    Ok(Exit::Done)
}
