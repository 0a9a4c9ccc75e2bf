use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::memory::{self, Upgrade};

/// Bring a Squad team to our Git defaults: the merge driver, and inbox and logs committed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad upgrade --dry-run")]
pub struct Args {
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let upgrade = memory::upgrade(super::with_team(cx)?, args.dry_run)?;
    cx.answer(&upgrade, || describe(&upgrade))?;
    upgrade.notes.iter().for_each(ui::warn);
    if args.dry_run {
        ui::note("This was a dry run: nothing changed.");
    } else if !upgrade.edits.is_empty() {
        ui::note("The team is upgraded. Commit the files above that are not under .git.");
    }
    if !args.dry_run && upgrade.uncovers_files() {
        ui::hint(
            "logs that Git ignored may hold private text: run `squad check` before you commit",
        );
    }
    Ok(Exit::Done)
}

fn describe(upgrade: &Upgrade) -> String {
    let mut lines = Vec::new();
    for edit in &upgrade.edits {
        lines.push(ui::bold(&edit.path));
        lines.extend(edit.removed.iter().map(|line| ui::caution(format!("  - {line}"))));
        lines.extend(edit.added.iter().map(|line| ui::good(format!("  + {line}"))));
    }
    if upgrade.driver {
        lines.extend([
            ui::bold(".git/config and .git/info/attributes"),
            ui::good("  + the merge driver, for this clone"),
        ]);
    }
    if lines.is_empty() { "The team is up to date.".to_owned() } else { lines.join("\n") }
}
