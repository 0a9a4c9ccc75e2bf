//! `squad clean`.

use crate::cli::{Context, Exit, ui};
use crate::engine::{self, Run};
use crate::{Result, text};

/// Remove the branches, worktrees and journals of runs that are merged
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad clean\n  squad clean 042k7f --force")]
pub struct Args {
    /// Only this run
    run: Option<String>,
    /// Remove unmerged work too
    #[arg(long)]
    force: bool,
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let ws = cx.workspace()?;
    let runs =
        if args.run.is_some() { vec![Run::find(ws, args.run.as_deref())?] } else { Run::list(ws)? };
    let cleaned = engine::clean(ws, runs, args.force, args.dry_run)?;
    cx.answer(&cleaned, || {
        let verb = if args.dry_run { "Would remove" } else { "Removed" };
        let ids: Vec<String> = cleaned.removed.iter().map(|id| ui::code(id.short())).collect();
        let removed = match ids.len() {
            0 => "Nothing to remove.".to_owned(),
            number => format!("{verb} {}: {}.", text::count(number, "run"), ids.join(", ")),
        };
        let kept = cleaned
            .kept
            .iter()
            .map(|(id, reason)| format!("\nKept {}: {reason}.", ui::code(id.short())));
        format!("{removed}{}", kept.collect::<String>())
    })?;
    if !cleaned.kept.is_empty() && !args.force {
        ui::hint("`squad clean RUN --force` removes one all the same");
    }
    Ok(Exit::Done)
}
