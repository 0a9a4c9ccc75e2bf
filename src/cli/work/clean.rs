//! `squad clean`.

use super::steer;
use crate::cli::{Context, Exit, ui};
use crate::{Result, engine, text};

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
    let runs = steer::one_or_all(cx, args.run.as_deref())?;
    let cleaned = engine::clean(cx.workspace()?, runs, args.force, args.dry_run)?;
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
