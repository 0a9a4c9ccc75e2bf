//! `squad pack check`.

use serde_json::json;

use crate::cli::team::Checks;
use crate::cli::{Context, Exit, ui};
use crate::plan::pack::Checked;
use crate::team::packs::{Catalog, Pack};
use crate::{Result, plan};

/// Check that packs load and render in both modes, and show the commands that need trust
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack check ./agents/api-review")]
pub struct Args {
    /// Names or folders [default: every pack]
    #[arg(value_name = "PACK")]
    packs: Vec<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let catalog = Catalog::new(workspace);
    let packs: Vec<(Result<Pack>, String)> = match args.packs.is_empty() {
        true => catalog
            .names()?
            .into_iter()
            .map(|(place, name)| (catalog.open(place, &name), name))
            .collect(),
        false => args.packs.into_iter().map(|name| (catalog.find(&name), name)).collect(),
    };
    let mut report = Checks::default();
    for (pack, name) in packs {
        match pack.and_then(|pack| plan::pack::check(workspace, &pack)) {
            Ok(Checked { steps, warnings, untrusted }) => {
                warnings.iter().for_each(ui::warn);
                untrusted.iter().map(super::trust::describe).for_each(ui::note);
                report.passed(&name, steps, json!({"warnings": warnings, "untrusted": untrusted}));
            }
            Err(error) => report.failed(&name, &error),
        }
    }
    report.answer(cx, "packs")
}
