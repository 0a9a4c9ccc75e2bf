//! `squad pack list`.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::packs::{Catalog, Listed};
use crate::{Result, text};

/// List the packs that `squad run --agent` can run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack list")]
pub struct Args {}

pub fn run(Args {}: Args, cx: &Context) -> Result<Exit> {
    let packs = Catalog::new(cx.workspace()?).list()?;
    cx.answer(&json!({"packs": packs}), || ui::table(packs.iter().map(row)))
}

fn row(pack: &Listed) -> [String; 3] {
    let pinned = pack.origin.as_ref().and_then(|origin| origin.commit.as_ref());
    let place = format!(
        "{}{}",
        pack.place,
        pinned.map(|commit| format!(" @{commit:.8}")).unwrap_or_default()
    );
    let description = text::headline(&pack.description, 90);
    let about = match &pack.error {
        Some(error) => ui::bad(text::headline(error, 90)),
        None if pack.hidden => ui::dim("hidden by the pack of this name above"),
        None if !pack.trusted => format!("{} {description}", ui::caution("(not trusted)")),
        None => description,
    };
    [ui::code(&pack.name), ui::dim(place), about]
}
