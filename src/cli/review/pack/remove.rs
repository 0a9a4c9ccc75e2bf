//! `squad pack remove`.

use serde_json::json;

use super::Whose;
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::team::packs::Catalog;

/// Delete an installed pack
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack remove go-review")]
pub struct Args {
    /// The pack
    #[arg(value_name = "PACK")]
    name: String,
    /// Delete it even if it was written or edited here
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    whose: Whose,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    Catalog::new(cx.workspace()?).remove(&args.name, args.whose.place(), args.force)?;
    cx.answer(&json!({"removed": args.name}), || format!("Removed {}.", ui::code(&args.name)))
}
