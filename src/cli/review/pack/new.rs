//! `squad pack new`.

use serde_json::json;

use super::Whose;
use crate::Result;
use crate::cli::review::shown;
use crate::cli::{Context, Exit, ui};
use crate::team::packs::Catalog;

/// Start a pack of your own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack new api-review --from review")]
pub struct Args {
    /// The new pack's name
    name: String,
    /// Start from a copy of this pack
    #[arg(long, value_name = "PACK")]
    from: Option<String>,
    #[command(flatten)]
    whose: Whose,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let catalog = Catalog::new(cx.workspace()?);
    let from = args.from.map(|name| catalog.find(&name)).transpose()?;
    let dir = catalog.create(&args.name, from.as_ref(), args.whose.place())?;
    cx.answer(&json!({"name": args.name, "path": dir}), || {
        format!("Created {}.", shown(cx, &dir))
    })?;
    ui::hint(format_args!(
        "edit it, then see its prompt with `squad run --agent {} --print-bundle`",
        args.name
    ));
    Ok(Exit::Done)
}
