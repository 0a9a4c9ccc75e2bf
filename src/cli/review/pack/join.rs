//! `squad pack join`.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::plan::pack::{self, Request};
use crate::team::packs::Catalog;
use crate::team::packs::manifest::Mode;
use crate::{Result, team};

/// Make a pack a member of the team, with its prompt as charter and a history of its own
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  squad pack join prose --name Editor\n  squad run --member editor \"Tighten the README\""
)]
pub struct Args {
    /// A pack's name or folder
    pack: String,
    /// The member's name [default: the pack's]
    #[arg(long)]
    name: Option<String>,
    /// Which of the pack's prompts becomes the charter
    #[arg(long, default_value = "edit")]
    mode: Mode,
    /// Set one of the pack's variables
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = crate::cli::review::pair)]
    vars: Vec<(String, String)>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let pack = Catalog::new(workspace).find(&args.pack)?;
    if !pack.powers().reads.is_empty() {
        super::trust::ask(cx, &[pack.powers()], false, "to agree, run `squad pack trust` on it")?;
    }
    let request =
        Request { mode: args.mode, vars: args.vars.into_iter().collect(), ..Request::default() };
    let mut recruit = pack::recruit(workspace, &pack, &request)?;
    recruit.name = args.name.unwrap_or(recruit.name);
    let member = team::add_member(&workspace.store, recruit)?;
    cx.answer(&json!({"member": member}), || {
        format!("{} joined the team.", ui::bold(&member.name))
    })?;
    ui::hint(format_args!("give it work with `squad run --member {} TEXT`", member.id));
    Ok(Exit::Done)
}
