//! `squad pack check`.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::packs::{Catalog, Pack};
use crate::{Result, plan, text};

/// Check that packs load and render in both modes, and show the commands that need trust
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack check ./agents/api-review")]
pub struct Args {
    /// Names or folders [default: every pack]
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
    let (mut results, mut rows, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    for (pack, name) in packs {
        match pack.and_then(|pack| plan::pack::check(workspace, &pack)) {
            Ok(checked) => {
                checked.warnings.iter().for_each(ui::warn);
                checked.untrusted.iter().map(super::trust::describe).for_each(ui::note);
                rows.push([ui::good("ok"), ui::code(&name), text::count(checked.steps, "step")]);
                results.push(json!({"name": name, "ok": true, "steps": checked.steps, "warnings": checked.warnings, "untrusted": checked.untrusted}));
            }
            Err(error) => {
                ui::error(&error);
                rows.push([ui::bad("broken"), ui::code(&name), String::new()]);
                results.push(json!({"name": name, "ok": false, "error": error.to_string()}));
                exit = Exit::Failed;
            }
        }
    }
    cx.answer(&json!({"packs": results}), || ui::table(rows))?;
    Ok(exit)
}
